//! Arrows, and how those of edges show sign, strength and direction.

use super::colour::{self, Diverging, GREY};
use super::{Point, SYMBOL, distance, path, stroke, through};
use crate::words::significant;
use hindcause_series::Edge;

/// The width of the weakest edge.
const THINNEST: f64 = 0.7;

/// A parabola from one point to another.
#[derive(Clone, Copy)]
pub struct Curve {
    pub from: Point,
    pub control: Point,
    pub to: Point,
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

impl Curve {
    /// It bows to its own left by this share of its length, so that opposite curves lie apart.
    pub fn bowed(from: Point, to: Point, bow: f64) -> Curve {
        let [x, y] = between(from, to, 0.5);
        Curve { from, control: [x + 2.0 * bow * (to[1] - from[1]), y - 2.0 * bow * (to[0] - from[0])], to }
    }

    /// The same with its middle drawn part of the way to a point.
    pub fn drawn_to(self, point: Point, share: f64) -> Curve {
        Curve { control: between(self.control, point, share), ..self }
    }

    /// The same so many pixels to its own right.
    pub fn shifted(self, by: f64) -> Curve {
        let Curve { from, control, to } = self;
        let share = by / distance(from, to).max(1e-12);
        let moved = |[x, y]: Point| [x - share * (to[1] - from[1]), y + share * (to[0] - from[0])];
        Curve { from: moved(from), control: moved(control), to: moved(to) }
    }

    pub fn at(self, share: f64) -> Point {
        between(between(self.from, self.control, share), between(self.control, self.to, share), share)
    }

    /// Less so many pixels at its start and its end.
    pub fn trimmed(self, start: f64, end: f64) -> Curve {
        let cut = |point: Point, by: f64| between(point, self.control, (by / distance(point, self.control)).min(0.95));
        Curve { from: cut(self.from, start), to: cut(self.to, end), ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub has_head: bool,
    pub is_dashed: bool,
}

impl Pen {
    pub fn draw(self, curve: Curve) -> String {
        let head = (2.0 + 2.6 * self.width).max(4.0).min(0.6 * distance(curve.from, curve.to));
        let shaft = if self.has_head { curve.trimmed(0.0, 0.8 * head) } else { curve };
        let [from, control, to] = [shaft.from, shaft.control, shaft.to].map(|[x, y]| format!("{x:.1} {y:.1}"));
        let dashes = if self.is_dashed { " stroke-dasharray=\"6 3\"" } else { "" };
        let mut marks = path(&format!("M{from}Q{control} {to}"), &(stroke(self.colour, self.width) + dashes));
        if self.has_head {
            let (tip, base) = (curve.to, between(curve.to, curve.control, head / distance(curve.to, curve.control)));
            let barb = |side: f64| [base[0] + side * (tip[1] - base[1]), base[1] - side * (tip[0] - base[0])];
            marks += &path(&(through([tip, barb(0.45), barb(-0.45)]) + "z"), &format!("fill=\"{}\"", self.colour));
        }
        marks
    }

    /// For a key.
    pub fn sample(self, meaning: &str) -> (String, String) {
        (self.draw(Curve::bowed([0.0, 0.0], [SYMBOL, 0.0], 0.0)), meaning.to_owned())
    }
}

/// The pens of one figure's edges.
#[derive(Clone, Copy)]
pub struct Pens {
    pub scale: Diverging,
    /// The width of the strongest.
    pub widest: f64,
}

impl Pens {
    fn width(self, weight: f64) -> f64 {
        THINNEST + (self.widest - THINNEST) * self.scale.share(weight)
    }

    /// Links of unknown direction are paler, so that arrows stand out among many of them.
    pub fn of(self, edge: &Edge) -> Pen {
        let weight = edge.standardised_weight;
        let colour = if edge.oriented { colour::of_sign(weight) } else { colour::tint_of_sign(weight) };
        Pen { colour, width: self.width(weight), has_head: edge.oriented, is_dashed: false }
    }

    /// What colours and heads mean.
    pub fn signs(self, has_unoriented: bool) -> Vec<(String, String)> {
        let arrow = |sign: f64| Pen { colour: colour::of_sign(sign), width: 2.0, has_head: true, is_dashed: false };
        let link = |sign: f64| Pen { colour: colour::tint_of_sign(sign), has_head: false, ..arrow(sign) };
        let links = [link(1.0).sample("positive, direction unknown"), link(-1.0).sample("negative, direction unknown")];
        let arrows = [arrow(1.0).sample("positive effect"), arrow(-1.0).sample("negative effect")];
        arrows.into_iter().chain(links.into_iter().filter(|_| has_unoriented)).collect()
    }

    /// What widths mean.
    pub fn strengths(self) -> [(String, String); 3] {
        [(0.2, ""), (0.6, ""), (1.0, " or more, in standard deviations")].map(|(share, more)| {
            let weight = share * self.scale.top;
            let pen = Pen { colour: GREY, width: self.width(weight), has_head: false, is_dashed: false };
            pen.sample(&(significant(weight, 2) + more))
        })
    }
}
