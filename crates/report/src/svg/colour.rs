//! Colours that stay apart under the common kinds of colour blindness.

pub const INK: &str = "#1f2328";
pub const GREY: &str = "#60666d";
pub const FAINT: &str = "#e3e5e8";
pub const POSITIVE: &str = "#b2182b";
pub const NEGATIVE: &str = "#2166ac";
/// Cynthia Brewer's red and blue, from the most negative class to the most positive.
pub const CLASSES: [&str; 10] =
    ["#0b4583", "#2166ac", "#4393c3", "#92c5de", "#d9e9f2", "#fde3d3", "#f4a582", "#d6604d", "#b2182b", "#7f0a23"];
/// Okabe and Ito's, for lines.
pub const LINES: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub fn of_sign(value: f64) -> &'static str {
    if value < 0.0 { NEGATIVE } else { POSITIVE }
}

/// The same, but paler.
pub fn tint_of_sign(value: f64) -> &'static str {
    if value < 0.0 { "#74add1" } else { "#e8927c" }
}

/// The least positive number, of those whose fifths are round, that is no smaller than a value.
pub fn round_above(value: f64) -> f64 {
    let power = 10f64.powf(if value.is_normal() { value.log10().floor() } else { 0.0 });
    [1.0, 1.5, 2.0, 2.5, 4.0, 5.0, 7.5].into_iter().find(|round| round * power >= value).unwrap_or(10.0) * power
}

/// A scale from `-top` to `top`. Values beyond it count as its ends.
#[derive(Clone, Copy)]
pub struct Diverging {
    pub top: f64,
}

impl Diverging {
    pub const CORRELATION: Diverging = Diverging { top: 1.0 };

    /// A round scale for standardised weights. It stops at 1, so that a few collinear causes do not bleach the rest.
    pub fn for_weights(weights: impl Iterator<Item = f64>) -> Diverging {
        let largest = weights.map(f64::abs).fold(0.0, f64::max);
        Diverging { top: [0.1, 0.25, 0.5].into_iter().find(|&top| largest <= top).unwrap_or(1.0) }
    }

    /// A round scale that holds all these values.
    pub fn covering(values: impl Iterator<Item = f64>) -> Diverging {
        Diverging { top: round_above(values.map(f64::abs).fold(0.0, f64::max)) }
    }

    /// The size of a value, from 0 to 1.
    pub fn share(self, value: f64) -> f64 {
        (value.abs() / self.top).min(1.0)
    }

    /// A position in [`CLASSES`].
    pub fn class(self, value: f64) -> usize {
        (((value / self.top + 1.0) / 2.0 * CLASSES.len() as f64) as usize).min(CLASSES.len() - 1)
    }

    /// Where a class starts.
    pub fn bound(self, class: usize) -> f64 {
        self.top * (2.0 * class as f64 / CLASSES.len() as f64 - 1.0)
    }

    pub fn colour(self, value: f64) -> &'static str {
        CLASSES[self.class(value)]
    }

    /// For text on top of that colour.
    pub fn ink(self, value: f64) -> &'static str {
        if (2..CLASSES.len() - 2).contains(&self.class(value)) { INK } else { "white" }
    }
}
