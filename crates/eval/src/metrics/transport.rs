//! How well a fitted transport agrees with a wind or a current.

use hindcause_models::cadre::Transport;
use hindcause_series::Wind;

/// Over the cells that have both a transport and a wind.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct TransportScore {
    /// The cosine between the two as fields of vectors: 1 if they agree up to a factor, and about 0 if they are unrelated.
    pub cosine: f64,
    /// The cells that were scored.
    pub cells: usize,
    /// Those whose transport is within 90° of the wind.
    pub downwind: usize,
    /// Those whose transport is significant.
    pub significant: usize,
    /// Those that are both.
    pub significant_downwind: usize,
}

/// `wind` belongs to the variables of the fitted series. Nothing if no cell has both.
pub fn score_transport(transport: &[Transport], Wind(wind): &Wind) -> Option<TransportScore> {
    let pairs = Vec::from_iter(transport.iter().filter_map(|cell| Some((cell, (*wind.get(cell.variable)?)?))));
    pairs.first()?;
    let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
    let sum = |term: &dyn Fn([f64; 2], [f64; 2]) -> f64| {
        pairs.iter().map(|(cell, flow)| term(cell.velocity, *flow)).sum::<f64>()
    };
    let sizes = (sum(&|own, _| dot(own, own)) * sum(&|_, flow| dot(flow, flow))).sqrt();
    let downwind = || pairs.iter().filter(|(cell, flow)| dot(cell.velocity, *flow) > 0.0);
    Some(TransportScore {
        cosine: sum(&dot) / sizes.max(f64::MIN_POSITIVE),
        cells: pairs.len(),
        downwind: downwind().count(),
        significant: pairs.iter().filter(|(cell, _)| cell.significant).count(),
        significant_downwind: downwind().filter(|(cell, _)| cell.significant).count(),
    })
}

impl TransportScore {
    /// The score in plain words. `flow` is what to call it, such as `wind`.
    pub fn sentence(&self, flow: &str) -> String {
        let TransportScore { cosine, cells, downwind, significant, significant_downwind } = self;
        let among_significant = match significant {
            0 => "is significant in none".to_owned(),
            _ => format!("in {significant_downwind} of the {significant} where it is significant"),
        };
        format!(
            "Transport: its cosine with the {flow} is {cosine:.2}, where unrelated flows have about 0. It runs with the {flow} in {downwind} of {cells} cells, and {among_significant}."
        )
    }
}
