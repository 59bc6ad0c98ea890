//! Parallels and meridians, and their labels.

use super::view::{Projection, View, eastward};
use crate::svg::axis::{multiples, round_up};
use crate::svg::text::{Anchor, Placer, label, width};
use crate::svg::{WIDTH, distance, through};
use crate::words::significant;

pub struct Graticule {
    /// As path data.
    pub lines: String,
    pub labels: String,
    /// Where labels lie on the map itself.
    pub inside: Placer,
}

/// At most so many gaps over a range of degrees.
fn ticks(range: [f64; 2], gaps: f64) -> impl Iterator<Item = f64> {
    let least = (range[1] - range[0]) / gaps;
    let wide = [10.0, 15.0, 20.0, 30.0, 60.0].into_iter().find(|&step| step >= least);
    multiples(wide.filter(|_| least > 5.0).unwrap_or(round_up(least)), range)
}

fn degrees(value: f64, [below, above]: [&str; 2]) -> String {
    let size = significant(value.abs(), 7);
    let side = match size.as_str() {
        "0" | "180" => "",
        _ if value < 0.0 => below,
        _ => above,
    };
    format!("{size}°{side}")
}

fn longitude(lon: f64) -> String {
    degrees((1e6 * eastward(0.0, lon)).round() / 1e6, ["W", "E"])
}

fn latitude(lat: f64) -> String {
    degrees(lat, ["S", "N"])
}

impl Graticule {
    pub fn of(view: &View) -> Graticule {
        let (mut lines, mut labels, area) = (String::new(), String::new(), view.area);
        let mut inside = Placer::new(area);
        let meridian = |lon: f64| view.lat.map(|lat| view.project([lon, lat]));
        match view.projection {
            Projection::Flat => {
                for lon in ticks(view.lon, 9.0) {
                    let (ends, words) = (meridian(lon), longitude(lon));
                    lines += &through(ends);
                    if ends[0][0] + width(&words) / 2.0 < WIDTH {
                        labels += &label([ends[0][0], area.bottom() + 14.0], Anchor::Middle, &words);
                    }
                }
                for lat in ticks(view.lat, area.height / 42.0) {
                    let ends = view.lon.map(|lon| view.project([lon, lat]));
                    lines += &through(ends);
                    labels += &label([area.left - 5.0, ends[0][1]], Anchor::End, &latitude(lat));
                }
            }
            Projection::Polar(pole) => {
                let ([x, y], radius) = (area.centre(), area.width / 2.0);
                for lon in multiples(30.0, [0.0, 330.0]) {
                    let (sin, cos) = lon.to_radians().sin_cos();
                    lines += &through(meridian(lon));
                    let at = [x + (radius + 24.0) * sin, y + pole * (radius + 13.0) * cos];
                    labels += &label(at, Anchor::Middle, &longitude(lon));
                }
                for lat in ticks(view.lat, 5.0).filter(|lat| lat.abs() < 90.0) {
                    let at = view.project([45.0, lat]);
                    let r = distance(at, [x, y]);
                    lines += &format!("M{:.1} {y:.1}a{r:.1} {r:.1} 0 1 0 0 -0.1", x - r);
                    labels += &inside.place(&latitude(lat), (r < radius - 18.0).then_some(at));
                }
            }
        }
        Graticule { lines, labels, inside }
    }
}
