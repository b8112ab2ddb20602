# Imperfections of butt and fillet welds. Lengths are in millimetres; docs/standards.md gives the format.
title: ISO 5817:2014 level C
cannot_see:
  - anything at the root or under the surface
  - overlap (506) that the cameras cannot see beneath
  - the depth of an end crater pipe (2025)
  - temper colour (610)
rules:
  - {kind: crack, rule: "100 crack", forbidden: true}
  - {kind: lack_of_fusion, rule: "401 lack of fusion", forbidden: true}
  - {kind: porosity, rule: "2017 surface pore", where: surface, wall_up_to: 3, forbidden: true}
  - {kind: porosity, rule: "2017 surface pore", joint: butt, where: surface, wall_over: 3, measure: length_mm, limit: {wall: 0.2, max: 2}}
  - {kind: undercut, rule: "5011, 5012 undercut", measure: depth_mm, limit: {wall: 0.1, max: 0.5}}
  - {kind: undercut, rule: "5011, 5012, as a short imperfection only", wall_up_to: 3, window: 100, limit: {fixed: 25}}
  - {kind: underfill, rule: "511 incompletely filled groove", measure: depth_mm, limit: {wall: 0.1, max: 1}}
  - {kind: underfill, rule: "511, as a short imperfection only", window: 100, limit: {fixed: 25}}
  - {kind: excess, rule: "502 excess weld metal", measure: height_mm, limit: {fixed: 1, width: 0.15, max: 7}}
  - {kind: toe_angle, rule: "505 incorrect weld toe", measure: toe_angle_deg, at_least: true, limit: {fixed: 110}}
  - {kind: misalignment, rule: "5072 linear misalignment", measure: height_mm, limit: {wall: 0.5, max: 3}}
  - {kind: burn_through, rule: "510 burn-through", forbidden: true}
  - {kind: arc_strike, rule: "601 stray arc", forbidden: true}
  - {kind: lack_of_penetration, rule: "4021 incomplete root penetration", forbidden: true}
  - {kind: porosity, rule: "2011 gas pore", where: inside, measure: length_mm, limit: {wall: 0.3, max: 4}, confirmed: false}
  - {kind: porosity, rule: "2012 projected area, single-layer weld", where: inside, measure: area_percent, window: 100, limit: {fixed: 1.5}, advisory: true, confirmed: false}
  - {kind: porosity, rule: "2012 projected area, multi-layer weld", where: inside, measure: area_percent, window: 100, limit: {fixed: 3}, confirmed: false}
  - {kind: cluster, rule: "2013 clustered porosity", where: inside, measure: length_mm, limit: {width: 1, max: 20}, confirmed: false}
  - {kind: inclusion, rule: "301 slag, width", where: inside, measure: width_mm, limit: {wall: 0.3, max: 3}, confirmed: false}
  - {kind: inclusion, rule: "301 slag, length", where: inside, measure: length_mm, limit: {wall: 1, max: 50}, confirmed: false}
  # Fillet welds.
  - {kind: convexity, rule: "503 excessive convexity", measure: height_mm, limit: {fixed: 1, width: 0.15, max: 4}}
  - {kind: toe_angle, rule: "505 incorrect weld toe", joint: fillet, measure: toe_angle_deg, at_least: true, limit: {fixed: 100}}
  - {kind: asymmetry, rule: "512 excessive asymmetry, unless the drawing asks for unequal legs", measure: height_mm, limit: {fixed: 2, throat: 0.15}}
  - {kind: insufficient_throat, rule: "5213 insufficient throat thickness", wall_up_to: 3, measure: depth_mm, limit: {fixed: 0.2}}
  - {kind: insufficient_throat, rule: "5213 insufficient throat thickness", wall_over: 3, measure: depth_mm, limit: {fixed: 0.3, throat: 0.1, max: 1}}
  - {kind: insufficient_throat, rule: "5213, as a short imperfection only", window: 100, limit: {fixed: 25}}
  - {kind: excess_throat, rule: "5214 excessive throat thickness", measure: height_mm, limit: {fixed: 1, throat: 0.2, max: 4}}
  - {kind: porosity, rule: "2017 surface pore", joint: fillet, where: surface, wall_over: 3, measure: length_mm, limit: {throat: 0.2, max: 2}}
