# Table 341.3.2, girth welds in normal fluid service. docs/standards.md gives the format.
title: ASME B31.3, normal fluid service
cannot_see:
  - incomplete penetration, root protrusion and root concavity
  - lack of fusion, slag and porosity under the surface
  - the joint's total thickness where its face is concave
rules:
  - {kind: crack, rule: "A: crack", forbidden: true}
  - {kind: lack_of_fusion, rule: "A: lack of fusion", forbidden: true}
  - {kind: porosity, rule: "A: surface porosity", where: surface, wall_up_to: 5, forbidden: true, confirmed: false}
  - {kind: inclusion, rule: "A: exposed slag", where: surface, wall_up_to: 5, forbidden: true, confirmed: false}
  - {kind: undercut, rule: "H: undercut depth", measure: depth_mm, limit: {wall: 0.25, max: 1}}
  - {kind: undercut, rule: "H: undercut length", window: 150, limit: {fixed: 38}, confirmed: false}
  - {kind: excess, rule: "L: reinforcement", wall_up_to: 6, measure: lesser_height_mm, limit: {fixed: 1.5}}
  - {kind: excess, rule: "L: reinforcement", wall_over: 6, wall_up_to: 13, measure: lesser_height_mm, limit: {fixed: 3}}
  - {kind: excess, rule: "L: reinforcement", wall_over: 13, wall_up_to: 25, measure: lesser_height_mm, limit: {fixed: 4}}
  - {kind: excess, rule: "L: reinforcement", wall_over: 25, measure: lesser_height_mm, limit: {fixed: 5}}
  - {kind: lack_of_penetration, rule: "B: incomplete penetration, depth", where: inside, measure: depth_mm, limit: {wall: 0.2, max: 1}}
  - {kind: lack_of_penetration, rule: "B: incomplete penetration, in any 150 mm", where: inside, window: 150, limit: {fixed: 38}}
  - {kind: inclusion, rule: "G: slag, length", where: inside, measure: length_mm, limit: {wall: 2}, confirmed: false}
  - {kind: inclusion, rule: "G: slag, width", where: inside, measure: width_mm, limit: {wall: 0.5, max: 3}, confirmed: false}
  - {kind: inclusion, rule: "G: slag, in any 150 mm", where: inside, window: 150, limit: {wall: 4}, confirmed: false}
  # Fillet welds. The table's L holds for them; that it is measured as convexity is unconfirmed.
  - {kind: convexity, rule: "L: reinforcement of a fillet", wall_up_to: 6, measure: height_mm, limit: {fixed: 1.5}, confirmed: false}
  - {kind: convexity, rule: "L: reinforcement of a fillet", wall_over: 6, wall_up_to: 13, measure: height_mm, limit: {fixed: 3}, confirmed: false}
  - {kind: convexity, rule: "L: reinforcement of a fillet", wall_over: 13, wall_up_to: 25, measure: height_mm, limit: {fixed: 4}, confirmed: false}
  - {kind: convexity, rule: "L: reinforcement of a fillet", wall_over: 25, measure: height_mm, limit: {fixed: 5}, confirmed: false}
