//! The mean flow, as broad pale arrows under the edges.

use super::Map;
use crate::svg::arrow::{Curve, Pen};
use crate::svg::{Point, SYMBOL, distance};
use crate::words::significant;
use hindcause_series::Wind;

const PEN: Pen = Pen { colour: "#bfd6c8", width: 2.6, has_head: true, is_dashed: false };
/// The least distance between two arrows, in pixels.
const APART: f64 = 1.1 * SYMBOL;

impl Map<'_> {
    /// The arrows, and their entry in a key, which is as long as that of the fastest flow.
    pub fn wind(&self, Wind(flows): &Wind) -> Option<(String, (String, String))> {
        let mut arrows = Vec::<(Point, Point, f64)>::new();
        for (site, flow) in self.sites.iter().zip(flows) {
            let (Some(site), Some([east, north])) = (site, flow) else { continue };
            let ([lon, lat], speed) = (self.view.degrees(site.position), east.hypot(*north));
            let at = self.view.project([lon, lat]);
            if speed > 0.0 && speed.is_finite() && arrows.iter().all(|other| distance(other.0, at) >= APART) {
                let nudge = 1e-3 / speed;
                let ahead =
                    self.view.project([lon + nudge * east / lat.to_radians().cos().max(0.01), lat + nudge * north]);
                arrows.push((at, [0, 1].map(|axis| (ahead[axis] - at[axis]) / distance(at, ahead).max(1e-12)), speed));
            }
        }
        let fastest = arrows.iter().map(|arrow| arrow.2).reduce(f64::max)?;
        let draw = |(at, heading, speed): (Point, Point, f64)| {
            let end = |side: f64| [0, 1].map(|axis| at[axis] + side * heading[axis] * SYMBOL * speed / fastest);
            PEN.draw(Curve::bowed(end(-0.5), end(0.5), 0.0))
        };
        let marks: String = arrows.into_iter().filter(|arrow| arrow.2 > 0.1 * fastest).map(draw).collect();
        let key = PEN.sample(&format!("mean flow, at a speed of {}", significant(fastest, 2)));
        Some((format!("<g class=\"wind\">{marks}</g>"), key))
    }
}
