//! The figures of effects, what-ifs, attributions and comparisons.

mod bars;
mod maps;
mod paths;
mod responses;

pub use bars::{of_differences, of_parts};
pub use maps::{of_replay_map, of_response_maps};
pub use paths::of_paths;
pub use responses::{of_replay, of_responses};

const RESPONSES: &str = "responses.svg";
const CUMULATIVE: &str = "cumulative.svg";
const PATHS: &str = "paths.svg";
const RESPONSE_MAP: &str = "response_map.svg";
const REPLAY: &str = "what_if.svg";
const REPLAY_MAP: &str = "what_if_map.svg";
const PARTS: &str = "attribution.svg";
const DIFFERENCES: &str = "differences.svg";
pub const FILES: [&str; 8] = [RESPONSES, CUMULATIVE, PATHS, RESPONSE_MAP, REPLAY, REPLAY_MAP, PARTS, DIFFERENCES];
