//! Points and rectangles on a figure.

use super::colour::GREY;

/// Across and down, in pixels.
pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn around([x, y]: Point, width: f64, height: f64) -> Area {
        Area { left: x - width / 2.0, top: y - height / 2.0, width, height }
    }

    pub fn centre(self) -> Point {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub fn rect(self, attributes: &str) -> String {
        let Area { left, top, width, height } = self;
        format!("<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {attributes}/>\n")
    }

    pub fn filled(self, colour: &str) -> String {
        self.rect(&format!("fill=\"{colour}\""))
    }

    pub fn frame(self) -> String {
        self.rect(&stroke(GREY, 0.8))
    }
}

/// The attributes of a shape that is only outlined.
pub fn stroke(colour: &str, width: f64) -> String {
    format!("fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width:.1}\"")
}
