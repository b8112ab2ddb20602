// Sets a document that handover/typesetting.py describes. All text comes in as data, so none is read as markup.
#let book = json(bytes(sys.inputs.document))
#let (quiet, faint) = (luma(90), luma(190))
#let ink(status) = rgb(book.colours.at(status, default: "#6b7682"))
#let on-ink(status) = if status == "review" { black } else { white }

#set document(title: book.title)
#set text(size: 9.5pt, font: ("Libertinus Serif", "Noto Sans CJK JP", "DejaVu Sans Mono"), ligatures: false)
#show heading: set block(above: 1.4em, below: 0.7em)
// A word or a code that may be longer than its cell can break anywhere.
#show regex("\S{28,}|[A-Z0-9_.]{13,}"): word => word.text.clusters().join(box())
#set page(
  paper: "a4",
  flipped: book.landscape,
  margin: (x: 15mm, top: 22mm, bottom: 18mm),
  header: grid(columns: (1fr, auto), gutter: 1em, strong(book.title), text(quiet, book.project)),
  footer: text(8pt, quiet, grid(
    columns: (1fr, auto),
    [As the register stood at #book.written],
    // A part of a long document does not know how many pages follow it.
    context if book.first_page == none [Page #counter(page).display("1 of 1", both: true)] else [Page #(here().page() + book.first_page - 1)],
  )),
)
#if book.attachment != none { pdf.attach(book.attachment, relationship: "data", mime-type: "text/plain") }

#let under(ticks) = box(width: 100%, height: 11pt, for (share, label) in ticks {
  place(dx: share * 100%, box(stroke: (left: 0.4pt + quiet), inset: (left: 2pt, y: 2pt), text(7pt, label)))
})

#let badge(label, status) = box(
  fill: ink(status), radius: 5pt, inset: (x: 2.5pt, y: 2pt), text(7pt, on-ink(status), weight: "bold", label),
)

#let picture(it) = block(breakable: false, {
  if it.caption != "" { block(below: 3pt, text(8.5pt, it.caption)) }
  block(width: it.width * 100%, spacing: 0pt, layout(size => {
    let height = size.width * it.aspect
    image(it.file, width: size.width, height: height, fit: "stretch")
    for (x, y, label, status) in it.badges { place(top + left, dx: x * size.width, dy: y * height, badge(label, status)) }
  }))
  if it.ticks != () { block(above: 0pt, under(it.ticks)) }
})

#let chart(it) = block(breakable: false, {
  let (width, height) = (78mm, 20mm)
  let drawn(runs, stroke) = for run in runs {
    let points = run.map(((x, y)) => (x / it.side * width, y / it.side * height))
    place(curve(stroke: stroke, curve.move(points.first()), ..points.slice(1).map(curve.line)))
  }
  block(below: 7pt, text(8.5pt, it.title))
  pad(left: 8mm, block(width: width, {
    block(width: width, height: height, below: 0pt, {
      for (share, label) in it.ticks {
        place(dy: share * height, line(length: width, stroke: 0.3pt + faint))
        place(dx: -9mm, dy: share * height - 2.5pt, box(width: 8mm, align(right, text(7pt, label))))
      }
      drawn(it.limit, (paint: ink("reject"), thickness: 0.6pt, dash: "dashed"))
      drawn(it.trace, 0.6pt + rgb("#1f5fa8"))
    })
    under(it.tape)
  }))
})

#let draw(it) = if it.type == "heading" {
  heading(level: it.level, it.text)
} else if it.type == "text" {
  par(it.text)
} else if it.type == "banner" {
  block(width: 100%, fill: ink(it.status), inset: 9pt, radius: 3pt, text(on-ink(it.status), {
    text(18pt, weight: "bold", it.word)
    h(1em)
    it.text
  }))
} else if it.type == "form" {
  let cells(title, value, span) = (text(quiet, title), table.cell(colspan: span, value))
  table(columns: (18fr, 32fr, 18fr, 32fr), stroke: 0.4pt + faint, inset: 4pt, ..it.cells.map(each => cells(..each)).flatten())
} else if it.type == "table" {
  set text(8.5pt)
  set table.cell(breakable: it.breakable)
  table(
    columns: it.widths.map(share => share * 1fr),
    stroke: (_, _) => (bottom: 0.4pt + faint),
    inset: (x: 2.5pt, y: 3.5pt),
    table.header(..it.headings.map(strong)),
    ..it.rows.flatten(),
  )
} else if it.type == "grid" {
  grid(columns: (1fr,) * it.columns, gutter: 8pt, ..it.parts.map(draw))
} else if it.type == "picture" {
  picture(it)
} else if it.type == "chart" {
  chart(it)
}

#for each in book.blocks { draw(each) }
