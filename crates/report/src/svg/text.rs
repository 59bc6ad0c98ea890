//! Labels that fit. A file cannot measure its reader's font, so widths are estimated on the generous side.

use super::{Area, Point};
use crate::words::escape;

/// From one line of text to the next.
pub const LINE: f64 = 16.0;
/// The attribute of labels in tight places.
pub const SMALL: &str = " font-size=\"10.5\"";

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

fn advance(character: char) -> f64 {
    match character {
        ' ' | '!' | '\'' | ',' | '.' | ':' | ';' | '/' | '|' | 'I' | 'i' | 'j' | 'l' => 3.6,
        '(' | ')' | '[' | ']' | '-' | 'f' | 'r' | 't' | '°' => 4.6,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 11.8,
        'a'..='z' | '0'..='9' | '_' | '−' => 7.2,
        '\0'..='\u{36f}' => 9.2,
        '\u{370}'..='\u{2fff}' => 12.0,
        _ => 15.0,
    }
}

pub fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| width(text)).fold(0.0, f64::max)
}

/// Leaves out the middle of a text that is too wide, since long names tend to differ at their ends.
pub fn shorten(text: &str, room: f64) -> String {
    if width(text) <= room {
        return text.to_owned();
    }
    let half = |characters: &mut dyn Iterator<Item = char>| {
        let mut left = (room - advance('…')) / 2.0;
        Vec::from_iter(characters.take_while(|&character| {
            left -= advance(character);
            left >= 0.0
        }))
    };
    half(&mut text.chars()).into_iter().chain(['…']).chain(half(&mut text.chars().rev()).into_iter().rev()).collect()
}

pub fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(line) + advance(' ') + width(word) <= room => *line += &format!(" {word}"),
            _ => lines.push(shorten(word, room)),
        }
    }
    lines
}

/// Text whose middle is at the height of the point.
pub fn label(at: Point, anchor: Anchor, text: &str) -> String {
    styled(at, anchor, text, "")
}

pub fn styled([x, y]: Point, anchor: Anchor, text: &str, attributes: &str) -> String {
    let anchor = ["", " text-anchor=\"middle\"", " text-anchor=\"end\""][anchor as usize];
    format!("<text x=\"{x:.1}\" y=\"{:.1}\"{anchor}{attributes}>{}</text>\n", y + 4.0, escape(text))
}

/// Text that runs upward.
pub fn upright([x, y]: Point, anchor: Anchor, text: &str) -> String {
    styled([x, y], anchor, text, &format!(" transform=\"rotate(-90 {x:.1} {y:.1})\""))
}

/// Puts labels on top of a drawing, wherever they cover nothing that has been claimed.
#[derive(Clone)]
pub struct Placer {
    within: Area,
    taken: Vec<Area>,
}

impl Placer {
    pub fn new(within: Area) -> Placer {
        Placer { within, taken: Vec::new() }
    }

    pub fn claim(&mut self, area: Area) {
        self.taken.push(area);
    }

    /// Centres the text on the first of these points that has room, and draws nothing if none has.
    pub fn place(&mut self, text: &str, centres: impl IntoIterator<Item = Point>) -> String {
        let overlap =
            |a: Area, b: Area| a.left < b.right() && b.left < a.right() && a.top < b.bottom() && b.top < a.bottom();
        let is_free = |area: &Area| {
            let Area { left, top, .. } = self.within;
            let fits = area.left >= left && area.right() <= self.within.right();
            fits && area.top >= top
                && area.bottom() <= self.within.bottom()
                && !self.taken.iter().any(|&other| overlap(*area, other))
        };
        let found = centres.into_iter().map(|centre| Area::around(centre, 0.9 * width(text) + 4.0, 13.0)).find(is_free);
        self.taken.extend(found);
        found.map_or(String::new(), |area| {
            area.rect("rx=\"3\" fill=\"white\" fill-opacity=\"0.92\"")
                + &styled(area.centre(), Anchor::Middle, text, SMALL)
        })
    }
}
