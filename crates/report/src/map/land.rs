//! The coastlines, cut down to what a view can show.

use super::view::{Projection, View};
use crate::svg::axis::range;
use crate::svg::{Area, Point, distance, through};
use hindcause_series::coast;

/// How far a drawn coast may stray, in pixels.
const TOLERANCE: f64 = 0.45;
/// An island that measures less, in pixels, is left out.
const SPECK: f64 = 1.6;

/// As path data.
#[derive(Default)]
pub struct Land {
    /// To be filled and outlined.
    pub shores: String,
    /// What lies between Antarctica's shore and the pole, to be filled only.
    pub cap: String,
}

impl Land {
    pub fn within(view: &View) -> Land {
        let (mut land, is_flat) = (Land::default(), view.projection == Projection::Flat);
        for outline in coast::outlines() {
            let [lon, lat] = [0, 1].map(|axis| range(outline.iter().map(|point| point[axis])));
            if lat[1] < view.lat[0] || lat[0] > view.lat[1] {
                continue;
            }
            let turns =
                ((view.lon[0] - lon[1]) / 360.0).ceil() as i32..=((view.lon[1] - lon[0]) / 360.0).floor() as i32;
            for turn in if is_flat { turns } else { 0..=0 } {
                let project = |&[lon, lat]: &[f64; 2]| view.project([lon + 360.0 * f64::from(turn), lat]);
                let mut points = Vec::from_iter(outline.iter().map(project));
                if lat[0] <= -90.0 {
                    let pole = points.split_off(points.len() - 2);
                    land.cap += &through([points[points.len() - 1], pole[0], pole[1], points[0]]);
                } else {
                    points.push(points[0]);
                }
                if points.iter().any(|&point| distance(point, points[0]) > SPECK) {
                    land.shores += &through(simplified(&without_detours(&points, view.area)));
                }
            }
        }
        land
    }
}

/// Cuts short every stretch that stays beyond one side of the area. Within it, neither line nor fill changes.
fn without_detours(points: &[Point], area: Area) -> Vec<Point> {
    let beyond = |[x, y]: Point| {
        let sides = [x < area.left - 2.0, x > area.right() + 2.0, y < area.top - 2.0, y > area.bottom() + 2.0];
        sides.into_iter().fold(0, |bits, side| 2 * bits + u8::from(side))
    };
    let mut kept = Vec::new();
    for &point in points {
        if matches!(kept[..], [.., a, b] if beyond(a) & beyond(b) & beyond(point) != 0) {
            kept.pop();
        }
        kept.push(point);
    }
    kept
}

/// By the method of Douglas and Peucker.
fn simplified(points: &[Point]) -> Vec<Point> {
    let (mut kept, mut start, mut ends) = (vec![points[0]], 0, vec![points.len() - 1]);
    while let Some(&end) = ends.last() {
        let (from, to) = (points[start], points[end]);
        let (along, length) = ([to[0] - from[0], to[1] - from[1]], distance(from, to).max(1e-9));
        let stray = |at: usize| {
            let reach = (points[at][0] - from[0]) * along[0] + (points[at][1] - from[1]) * along[1];
            let share = (reach / length / length).clamp(0.0, 1.0);
            (at, distance(points[at], [from[0] + share * along[0], from[1] + share * along[1]]))
        };
        match (start + 1..end).map(stray).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((farthest, by)) if by > TOLERANCE => ends.push(farthest),
            _ => {
                kept.push(to);
                start = end;
                ends.pop();
            }
        }
    }
    kept
}
