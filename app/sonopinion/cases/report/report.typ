#let report = json(bytes(sys.inputs.report))
#let muted = luma(95)
#let rule = 0.5pt + luma(190)

#set document(title: report.title)
#set text(font: "Noto Sans", size: 9pt, lang: "en", top-edge: 0.8em, bottom-edge: -0.2em)
#set par(leading: 0.3em, spacing: 0.3em)
// A long run without spaces would leave its column.
#show regex("[!-~]{40,}"): run => run.text.clusters().join(sym.zws)

// Each line is a paragraph of its own, which runs in the direction of its first letter.
#let right-to-left = regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}\\p{Syriac}\\p{Thaana}\\p{Nko}]")
#let written(value) = for line in value.split("\n") {
  set text(dir: if line.contains(right-to-left) { rtl } else { ltr })
  align(left, par(line))
}

#let facts(pairs) = grid(
  columns: (6.3em, 1fr),
  row-gutter: 0.4em,
  ..pairs.map(((term, value)) => (text(fill: muted, term), written(value))).flatten(),
)

#let section(part) = block(below: 1em, {
  block(sticky: true, below: 0.5em, {
    par(text(fill: muted, size: 0.9em, part.title))
    par(text(size: 1.33em, weight: "bold", part.headline))
  })
  facts(part.facts)
})

#let plane(pictures, height) = box(baseline: top, grid(
  columns: pictures.map(picture => height * picture.aspect),
  column-gutter: 1mm,
  row-gutter: 1mm,
  ..pictures.map(picture => image(picture.file, height: height)),
  grid.cell(colspan: pictures.len(), {
    set text(size: 0.8em, fill: muted)
    written(pictures.map(picture => picture.caption).join(" · "))
  }),
))

#let finding(lesion, height, width) = {
  // No plane may be wider than the page.
  let widest = calc.max(..lesion.planes.map(pictures => pictures.map(it => it.aspect).sum()))
  let height = calc.min(height, (width - 1mm) / widest)
  block(stroke: (top: rule), inset: (top: 0.7em), width: 100%, above: 1em, below: 0.6em, sticky: true)[
    = #lesion.heading
  ]
  block(below: 1em, sticky: true, par(
    lesion.planes.map(pictures => plane(pictures, height)).join(h(2mm, weak: true) + sym.zws),
  ))
  grid(
    columns: (1fr, 1fr),
    column-gutter: 8mm,
    lesion.readings.map(section).join() + if lesion.outcome != none { section(lesion.outcome) },
    section(lesion.opinion),
  )
}

#let body(height, size, width) = {
  set text(size: size)
  block(below: 0.8em, text(size: 16pt, weight: "bold", report.title))
  for warning in report.warnings {
    block(stroke: 1pt, inset: 0.5em, width: 100%, below: 0.6em, strong(warning))
  }
  let half = calc.ceil(report.patient.len() / 2)
  grid(columns: (1fr, 1fr), column-gutter: 8mm, ..report.patient.chunks(half).map(facts))
  for lesion in report.findings { finding(lesion, height, width) }
}

#show heading: set text(size: 10.5pt)
#let margin = (x: 16mm, top: 16mm, bottom: 26mm)
#set page(
  paper: "a4",
  margin: margin,
  // A loose sheet must still name its patient.
  header: context if here().page() > 1 {
    set text(size: 8pt, fill: muted)
    let known-by = report.patient.filter(((term, _)) => term.starts-with("Patient"))
    grid(columns: 2, column-gutter: 1em, ..known-by.map(((_, value)) => written(value)))
  },
  footer: context {
    set text(size: 7.5pt, fill: muted)
    par(report.caveat)
    [Case #report.case_id · issued #report.issued #h(1fr)]
    counter(page).display((page, pages) => [Page #page of #pages], both: true)
  },
)

// Pictures and then type shrink until the report fits one page. If it can't, nothing is cut.
#context {
  let width = page.width - 2 * margin.x
  let room = page.height - margin.top - margin.bottom
  let layouts = (75mm, 62mm, 50mm, 42mm, 36mm, 30mm).map(height => (height, 9pt))
  layouts += ((30mm, 8pt), (24mm, 8pt), (24mm, 7.2pt), (18mm, 7.2pt))
  let fitting = layouts.find(each => measure(body(..each, width), width: width).height < room)
  body(..if fitting == none { (36mm, 9pt) } else { fitting }, width)
}
