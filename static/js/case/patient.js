// How a case is named wherever it is listed.

import { badge } from "../lib/dom.js";

export function patientTitle({ patient, simulated }) {
  if (simulated) return "Simulated sample";
  return patient.name || patient.id || "Unnamed case";
}

export const patientId = ({ id, issuer }) => id && (issuer ? `${id} (${issuer})` : id);

export const caseBadges = ({ simulated, voided }) => [
  simulated && badge("Simulated: not a patient", "warn"),
  voided && badge("Voided", "bad"),
];
