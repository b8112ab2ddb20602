# From the 19th and 20th editions. docs/standards.md gives the format.
title: API 1104 (19th and 20th editions)
cannot_see:
  - inadequate penetration, incomplete fusion and burn-through that do not reach the cap
  - slag and porosity under the surface
  - internal undercut and concavity
  - whether a crack of up to 4 mm is a shallow crater crack, which the standard allows
rules:
  - {kind: crack, rule: cracks, forbidden: true}
  - {kind: porosity, rule: individual pore, measure: length_mm, limit: {wall: 0.25, max: 3}}
  - {kind: porosity, rule: "cluster and scattered porosity, judged by chart", window: 300, limit: {fixed: 13}, advisory: true}
  - {kind: undercut, rule: undercut depth, measure: depth_mm, limit: {wall: 0.125, max: 0.8}}
  - {kind: undercut, rule: undercut length, window: 300, deeper_than: {wall: 0.06, max: 0.4}, limit: {fixed: 50}, confirmed: false}
  - {kind: undercut, rule: undercut length in the whole weld, window: .inf, deeper_than: {wall: 0.06, max: 0.4}, limit: {weld: 0.16667}, confirmed: false}
  - {kind: underfill, rule: crown not below the pipe's surface, forbidden: true}
  - {kind: excess, rule: crown height, measure: height_mm, limit: {fixed: 1.6}, advisory: true}
  - {kind: misalignment, rule: high-low, measure: height_mm, limit: {fixed: 3}}
  - {kind: lack_of_penetration, rule: "inadequate penetration without high-low", where: inside, measure: length_mm, limit: {fixed: 25}}
  - {kind: lack_of_penetration, rule: "inadequate penetration, in any 300 mm", where: inside, window: 300, limit: {fixed: 25}}
  - {kind: lack_of_fusion, rule: "incomplete fusion", where: inside, measure: length_mm, limit: {fixed: 25}}
  - {kind: lack_of_fusion, rule: "incomplete fusion, in any 300 mm", where: inside, window: 300, limit: {fixed: 25}}
  - {kind: inclusion, rule: "elongated slag, width", where: inside, shape: elongated, measure: width_mm, limit: {fixed: 1.6}}
  - {kind: inclusion, rule: "elongated slag, in any 300 mm", where: inside, shape: elongated, window: 300, limit: {fixed: 50}}
  - {kind: inclusion, rule: "isolated slag, width", where: inside, shape: rounded, measure: width_mm, limit: {fixed: 3}}
  - {kind: inclusion, rule: "isolated slag, in any 300 mm", where: inside, shape: rounded, window: 300, limit: {fixed: 13}}
  - {kind: cluster, rule: "cluster porosity, diameter", where: inside, measure: length_mm, limit: {fixed: 13}}
  - {kind: cluster, rule: "cluster porosity, in any 300 mm", where: inside, window: 300, limit: {fixed: 13}}
  - {kind: cluster, rule: "cluster porosity, largest pore", where: inside, measure: width_mm, limit: {fixed: 1.6}}
  - {kind: burn_through, rule: "burn-through, size", measure: length_mm, limit: {wall: 1, max: 6}, where: inside}
  - {kind: burn_through, rule: "burn-through, in any 300 mm", where: inside, window: 300, limit: {fixed: 13}}
  - {kind: burn_through, rule: "burn-through in the cap: crown not below the pipe's surface", where: surface, forbidden: true}
  - {kind: hollow_bead, rule: "hollow bead", where: inside, measure: length_mm, limit: {fixed: 13}, confirmed: false}
  - {kind: hollow_bead, rule: "hollow bead, in any 300 mm", where: inside, window: 300, limit: {fixed: 50}, confirmed: false}
  - {kind: hollow_bead, rule: "hollow bead over 6 mm, which must lie 50 mm from the next", where: inside, measure: length_mm, limit: {fixed: 6}, advisory: true, confirmed: false}
  - {kind: arc_strike, rule: "arc burn: the owner or the pipeline code decides", forbidden: true, advisory: true, confirmed: false}
  - kind: porosity
    rule: accumulation of imperfections, in any 300 mm
    summed_with: &accumulated [cluster, hollow_bead, inclusion, lack_of_fusion, lack_of_penetration, burn_through, crack]
    window: 300
    limit: {fixed: 50}
    confirmed: false
  - kind: porosity
    rule: accumulation of imperfections, in the whole weld
    summed_with: *accumulated
    where: surface
    window: .inf
    limit: {weld: 0.08}
    confirmed: false
  # Fillet welds. These figures are those of its test welds, so on a production weld they only advise.
  - {kind: convexity, rule: "fillet convexity, as for test welds", measure: height_mm, limit: {fixed: 1.6}, advisory: true, confirmed: false}
  - {kind: asymmetry, rule: "difference of a fillet's legs, as for test welds", measure: height_mm, limit: {fixed: 1.6}, advisory: true, confirmed: false}
