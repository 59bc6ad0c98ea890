//! Velocities as arrows: the transport that was fitted, and any wind or current that was given.

use super::Map;
use crate::svg::arrow::{Curve, Pen};
use crate::svg::{Point, SYMBOL, distance};
use crate::words::significant;
use hindcause_series::{Position, Wind};

/// The wind is broad and pale, so that it can lie under other arrows.
const WIND: Pen = Pen { colour: "#9ccbb0", width: 2.6, has_head: true, is_dashed: false };

impl Map<'_> {
    /// As many of these variables as can lie so many pixels apart, taken in order.
    pub fn thinned(&self, variables: impl Iterator<Item = usize>, apart: f64) -> Vec<usize> {
        let mut kept = Vec::<(usize, Point)>::new();
        for (variable, site) in variables.filter_map(|variable| Some((variable, self.sites[variable]?))) {
            let at = self.view.locate(site.position);
            if kept.iter().rev().all(|other| distance(other.1, at) >= apart) {
                kept.push((variable, at));
            }
        }
        kept.into_iter().map(|(variable, _)| variable).collect()
    }

    /// A line of so many pixels that is centred on a place, and points as a velocity does there.
    pub fn along(&self, position: Position, [east, north]: [f64; 2], length: f64) -> Curve {
        let ([lon, lat], nudge) = (self.view.degrees(position), 1e-3 / east.hypot(north));
        let at = self.view.project([lon, lat]);
        let ahead = self.view.project([lon + nudge * east / lat.to_radians().cos().max(0.01), lat + nudge * north]);
        let reach = length / distance(at, ahead).max(1e-12);
        let end = |side: f64| [0, 1].map(|axis| at[axis] + side * reach * (ahead[axis] - at[axis]));
        Curve::bowed(end(-0.5), end(0.5), 0.0)
    }

    /// The wind at some variables, of which the fastest is `longest` pixels long, and its entry in a key. Each arrow
    /// lies `aside` pixels to its own right, so that another at the same place does not hide it.
    pub fn wind_at(
        &self,
        Wind(flows): &Wind,
        variables: &[usize],
        [longest, aside]: [f64; 2],
    ) -> Option<(String, (String, String))> {
        let arrow = |&variable: &usize| {
            let flow @ [east, north] = (*flows.get(variable)?)?;
            Some((self.sites[variable]?.position, flow, east.hypot(north))).filter(|own| own.2.is_normal())
        };
        let arrows = Vec::from_iter(variables.iter().filter_map(arrow));
        let fastest = arrows.iter().map(|arrow| arrow.2).reduce(f64::max)?;
        let draw =
            |(position, flow, speed)| WIND.draw(self.along(position, flow, longest * speed / fastest).shifted(aside));
        let marks: String = arrows.into_iter().filter(|arrow| arrow.2 > 0.1 * fastest).map(draw).collect();
        let key = WIND.sample(&format!("mean flow, at a speed of {}", significant(fastest * SYMBOL / longest, 2)));
        Some((format!("<g class=\"wind\">{marks}</g>"), key))
    }

    /// The same wherever it is known, thinned so that its arrows do not touch.
    pub fn wind(&self, wind: &Wind) -> Option<(String, (String, String))> {
        let known = (0..self.sites.len()).filter(|&variable| wind.0.get(variable).is_some_and(Option::is_some));
        self.wind_at(wind, &self.thinned(known, 1.1 * SYMBOL), [SYMBOL, 0.0])
    }
}
