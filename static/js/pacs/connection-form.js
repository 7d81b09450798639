// The dialog that adds or changes a connection. It shows only the chosen protocol's fields.

import { post, put } from "../lib/api.js";
import { el, field, fill, select } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";

export const RESULTS = {
  never: "Never",
  signed: "When a radiologist signs",
  "at-once": "At once, marked UNVERIFIED",
};
const PROTOCOLS = [
  ["dimse", "DICOM (C-STORE, C-FIND, C-MOVE)"],
  ["dicomweb", "DICOMweb"],
];
const NEW = { protocol: "dimse", may_send: true, may_query: true, results: "signed" };

function protocolFields(protocol, old) {
  const input = (name, label, more) =>
    field(label, el("input", { name, value: old[name], ...more }));
  const check = (name, label) =>
    el("label.check", el("input", { type: "checkbox", name, checked: Boolean(old[name]) }), label);
  const query = check("may_query", "Users may pull studies from it");
  if (protocol === "dicomweb") {
    const secret = { type: "password", autocomplete: "new-password" };
    const placeholder = old.has_secret ? "Unchanged" : null;
    return [
      input("url", "URL", { type: "url", required: true }),
      input("username", "User name (none for a bearer token)", { autocomplete: "off" }),
      input("secret", "Password or token", { ...secret, placeholder }),
      query,
    ];
  }
  return [
    input("ae_title", "AE title", { required: true, maxlength: 16 }),
    el(
      "div.row",
      el("div.grow", input("host", "Host", { required: true })),
      input("port", "Port (none if it only sends)", { type: "number", min: 1, max: 65535 }),
    ),
    check("may_send", "It may send studies here"),
    query,
    check("tls", "Use TLS in both directions"),
  ];
}

function requestOf({ may_send: send, may_query: query, tls, ...texts }) {
  const given = Object.fromEntries(Object.entries(texts).filter(([, text]) => text.trim()));
  return { ...given, may_send: Boolean(send), may_query: Boolean(query), tls: Boolean(tls) };
}

/** Resolves to the saved connection, or to undefined if the dialog was cancelled. */
export function editConnection(old = NEW) {
  const particulars = el("div.stack", protocolFields(old.protocol, old));
  const onchange = ({ target }) => fill(particulars, protocolFields(target.value, old));
  const warning = el("p.notice.warn");
  const warn = (results) =>
    fill(warning, results === "at-once" && "No reading made after that can count as unaided.");
  warn(old.results);
  const results = { name: "results", onchange: ({ target }) => warn(target.value) };
  const authority = el("textarea", { name: "ca_certificate", rows: 4 }, old.ca_certificate);
  return dialog({
    title: old.id ? `Change ${old.name}` : "Add a connection",
    body: [
      field("Name", el("input", { name: "name", value: old.name, required: true, maxlength: 64 })),
      field("Protocol", select({ name: "protocol", onchange }, PROTOCOLS, old.protocol)),
      particulars,
      field("Send it results", select(results, Object.entries(RESULTS), old.results)),
      warning,
      el(
        "details",
        { open: Boolean(old.ca_certificate) },
        el("summary", "Its certificate authority, for TLS"),
        field("Certificate in PEM form", authority),
      ),
    ],
    confirm: old.id ? "Save" : "Add",
    submit: (values) =>
      old.id
        ? put(`/pacs/connections/${old.id}`, requestOf(values))
        : post("/pacs/connections", requestOf(values)),
  });
}
