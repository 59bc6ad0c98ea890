//! Numbers and edges as people read them, and text made safe for markup.

use hindcause_models::cadre::effects::{Contribution, EdgeDifference, Source};
use hindcause_series::{CausalGraph, Edge};

/// Makes any text safe between tags or in quotes. XML allows no control characters at all, and those that turn the
/// direction of writing would turn the text around them too.
pub(super) fn escape(text: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_hidden, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// To so many significant digits, without trailing zeros.
pub(super) fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.0$e}", digits - 1).parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs());
    if is_plain { (rounded + 0.0).to_string() } else { format!("{rounded:e}") }.replace('-', "−")
}

/// A correlation or a standardised weight. One that would round to zero keeps a digit.
pub(super) fn two_places(value: f64) -> String {
    if value.abs() < 0.005 { significant(value, 1) } else { format!("{value:.2}").replace('-', "−") }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// A share that a user gave, with all its digits: `90%` or `99.5%`.
pub(super) fn stated_percent(share: f64) -> String {
    format!("{}%", (1e8 * share).round() / 1e6)
}

/// As in `1,312`.
pub(super) fn thousands(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1000), number % 1000) }
}

/// As in `no edges`, `1 edge` and `1,312 edges`.
pub(super) fn count(number: usize, noun: &str) -> String {
    match number {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{} {noun}s", thousands(number)),
    }
}

/// All of some things, or how many of them were picked.
pub(super) fn strongest(shown: usize, all: usize, noun: &str) -> String {
    if shown == all { count(all, noun) } else { format!("the strongest {} of {}", thousands(shown), count(all, noun)) }
}

/// A list that stays short.
pub(super) fn some_names(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(AsRef::as_ref)).join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", thousands(names.len() - SHOWN)) } else { shown }
}

/// As in `a → b, lag 1`, with names that have passed through `shown`.
pub(super) fn edge(graph: &CausalGraph, edge: &Edge, shown: impl Fn(&str) -> String) -> String {
    let [cause, effect] = [edge.cause, edge.effect].map(|variable| shown(&graph.names[variable]));
    arrow([cause, effect], edge.lag, edge.oriented)
}

fn arrow([cause, effect]: [String; 2], lag: usize, oriented: bool) -> String {
    let lag = if lag > 0 { format!(", lag {lag}") } else { String::new() };
    format!("{cause} {} {effect}{lag}", if oriented { "→" } else { "—" })
}

/// The same for an edge that is compared.
pub(super) fn compared(edge: &EdgeDifference, shown: impl Fn(&str) -> String) -> String {
    arrow([shown(&edge.cause), shown(&edge.effect)], edge.lag, edge.oriented)
}

/// As in `shocks of a`, with a name that has passed through `shown`.
pub(super) fn source(part: &Contribution, shown: impl Fn(&str) -> String) -> String {
    match part.source {
        Source::Driver => format!("the driver {}", shown(&part.name)),
        Source::Shock => format!("shocks of {}", shown(&part.name)),
        Source::Own => "its own shocks".into(),
        Source::Calendar => "its trend and cycles".into(),
        Source::Baseline => "the baseline".into(),
    }
}

/// An edge in full, with its standardised weight.
pub(super) fn weighted_edge(graph: &CausalGraph, own: &Edge) -> String {
    format!("{}: {}", edge(graph, own, str::to_owned), two_places(own.standardised_weight))
}
