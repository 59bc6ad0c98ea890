//! A figure as a sheet that is filled from the top down, and the marks that figures share.

pub mod arrow;
pub mod axis;
pub mod colour;
mod geometry;
pub mod text;

use crate::words::{escape, significant};
use colour::{Diverging, GREY, INK};
pub use geometry::Area;
pub use geometry::Point;
pub use geometry::stroke;
use text::{Anchor, LINE, label};

/// Printed 180 mm wide, its labels are of about 8 points.
pub const WIDTH: f64 = 800.0;
pub const MARGIN: f64 = 12.0;
/// The room for a symbol of a key, which is drawn rightward from the origin.
pub const SYMBOL: f64 = 26.0;

/// A standalone SVG file.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Such as `map.svg`.
    pub file: String,
    /// How to read it, in plain text.
    pub caption: String,
    /// The whole document, which may also be put into a page.
    pub svg: String,
}

pub fn distance(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

/// Path data for a line through some points. Each is given as a step from the last, which is shorter.
pub fn through(points: impl IntoIterator<Item = Point>) -> String {
    let (mut data, mut last) = (String::new(), None::<Point>);
    for [x, y] in points.into_iter().map(|point| point.map(|at| (10.0 * at).round() + 0.0)) {
        data += &match last.replace([x, y]) {
            None => format!("M{} {}", x / 10.0, y / 10.0),
            Some(from) => format!("l{} {}", (x - from[0]) / 10.0, (y - from[1]) / 10.0),
        };
    }
    data
}

pub fn path(data: &str, attributes: &str) -> String {
    format!("<path d=\"{data}\" {attributes}/>\n")
}

pub fn line(from: Point, to: Point, colour: &str, width: f64) -> String {
    path(&through([from, to]), &stroke(colour, width))
}

pub fn dot([x, y]: Point, radius: f64, fill: &str, rim: &str) -> String {
    format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"{fill}\" stroke=\"{rim}\"/>\n")
}

pub fn moved([x, y]: Point, marks: &str) -> String {
    format!("<g transform=\"translate({x:.1} {y:.1})\">{marks}</g>\n")
}

/// Marks through which the land under them still shows. Over the sea they keep their colours.
pub fn tinting(marks: &str) -> String {
    format!("<g style=\"mix-blend-mode:multiply\">{marks}</g>\n")
}

/// Marks that say what they are when pointed at.
pub fn titled(title: &str, marks: &str) -> String {
    format!("<g><title>{}</title>{marks}</g>\n", escape(title))
}

pub struct Sheet {
    file: String,
    title: String,
    bottom: f64,
    panels: u8,
    body: String,
}

impl Sheet {
    pub fn new(file: &str, title: &str) -> Sheet {
        let mut sheet = Sheet { file: file.into(), title: title.into(), bottom: 8.0, panels: 0, body: String::new() };
        let top = sheet.reserve(24.0);
        sheet.add(text::styled([MARGIN, top + 10.0], Anchor::Start, title, " font-size=\"15\" font-weight=\"bold\""));
        sheet
    }

    /// A name for an element, which no other figure on the page has.
    pub fn id(&self, part: &str) -> String {
        format!("{}-{part}", self.file.trim_end_matches(".svg"))
    }

    pub fn add(&mut self, marks: String) {
        self.body += &marks;
    }

    /// Makes the sheet longer, and gives the top of the new part.
    pub fn reserve(&mut self, height: f64) -> f64 {
        self.bottom += height;
        self.bottom - height
    }

    /// Says what the next panel shows, after its letter.
    pub fn panel(&mut self, heading: &str) {
        let y = self.reserve(26.0) + 14.0;
        self.panel_at([MARGIN, y], heading);
    }

    pub fn panel_at(&mut self, [x, y]: Point, heading: &str) {
        let letter = format!("({})", char::from(b'a' + self.panels % 26));
        self.panels += 1;
        self.add(text::styled([x, y], Anchor::Start, &letter, " font-weight=\"bold\""));
        self.add(label([x + 24.0, y], Anchor::Start, &text::shorten(heading, WIDTH - MARGIN - x - 24.0)));
    }

    /// Small print, on as many lines as it needs.
    pub fn note(&mut self, note: &str) {
        for line in text::wrap(note, WIDTH - 2.0 * MARGIN) {
            let y = self.reserve(LINE) + LINE / 2.0;
            self.add(text::styled([MARGIN, y], Anchor::Start, &line, &format!(" fill=\"{GREY}\"")));
        }
    }

    /// Symbols with their meanings, starting on a new line.
    pub fn key(&mut self, entries: impl IntoIterator<Item = (String, String)>) {
        let (mut x, mut y) = (WIDTH, 0.0);
        for (symbol, meaning) in entries {
            let width = SYMBOL + 6.0 + text::width(&meaning);
            if x + width > WIDTH - MARGIN {
                (x, y) = (MARGIN, self.reserve(20.0) + 10.0);
            }
            self.add(moved([x, y], &symbol) + &label([x + SYMBOL + 6.0, y], Anchor::Start, &meaning));
            x += width + 12.0;
        }
    }

    pub fn colour_bar(&mut self, scale: Diverging, meaning: &str) {
        let classes = colour::CLASSES.len();
        let bounds = (0..=classes).map(|at| significant(scale.bound(at), 3));
        self.classes(&colour::CLASSES, bounds, meaning);
    }

    /// A bar of colours, with a label at each end of each.
    pub fn classes(&mut self, colours: &[&str], bounds: impl Iterator<Item = String>, meaning: &str) {
        const STEP: f64 = 46.0;
        let width = STEP * colours.len() as f64;
        let bar = Area { left: (WIDTH - width) / 2.0, top: self.reserve(56.0) + 8.0, width, height: 11.0 };
        for (at, colour) in colours.iter().enumerate() {
            self.add(Area { left: bar.left + STEP * at as f64, width: STEP, ..bar }.filled(colour));
        }
        for (at, bound) in bounds.enumerate() {
            self.add(label([bar.left + STEP * at as f64, bar.bottom() + 10.0], Anchor::Middle, &bound));
        }
        self.add(bar.frame() + &label([WIDTH / 2.0, bar.bottom() + 27.0], Anchor::Middle, meaning));
    }

    pub fn finish(self, caption: impl Into<String>) -> Figure {
        let (id, height, title, body) = (self.id("title"), (self.bottom + 8.0).ceil(), escape(&self.title), self.body);
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" viewBox=\"0 0 {WIDTH} {height}\" \
             width=\"{WIDTH}\" height=\"{height}\" role=\"img\" aria-labelledby=\"{id}\" fill=\"{INK}\" stroke-linejoin=\"round\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\n<title id=\"{id}\">{title}</title>\n\
             <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"white\"/>\n{body}</svg>\n"
        );
        Figure { file: self.file, caption: caption.into(), svg }
    }
}
