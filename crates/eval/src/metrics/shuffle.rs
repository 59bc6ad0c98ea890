//! What links score when each goes to another pair of variables at random, either way round.

use hindcause_engine::base::random::Rng;
use rayon::prelude::*;

/// With the graph itself, that makes a thousand.
const SHUFFLES: u64 = 999;

/// Whether the reference graph has each direction between a pair.
#[derive(Clone, Copy)]
pub(super) struct Reference(pub [bool; 2]);

impl Reference {
    /// What a link with these strengths scores on the pair.
    pub fn hits(self, link: [f64; 2]) -> f64 {
        f64::from(self.0[0]) * link[0] + f64::from(self.0[1]) * link[1]
    }
}

/// Pairs that are alike, and the links on them.
#[derive(Default)]
pub(super) struct Pool {
    /// How many pairs have 0, 1 and 2 edges of the reference.
    pairs: [usize; 3],
    /// The weaker direction first.
    links: Vec<[f64; 2]>,
}

impl Pool {
    pub fn add(&mut self, reference: Reference, link: Option<[f64; 2]>) {
        self.pairs[reference.hits([1.0; 2]) as usize] += 1;
        self.links.extend(link.map(|[a, b]| [a.min(b), a.max(b)]));
    }

    pub fn edges(&self) -> f64 {
        self.links.iter().flatten().fold(0.0, |sum, strength| sum + strength)
    }

    /// Each edge is as likely to fall on any ordered pair as on any other.
    pub fn expected_hits(&self) -> f64 {
        let [none, one, two] = self.pairs;
        self.edges() * (one + 2 * two) as f64 / (2 * (none + one + two)).max(1) as f64
    }

    /// The share of shuffles that score at least `hits`, counting the graph itself as one.
    pub fn p_value(mut pools: [Pool; 2], hits: f64) -> f64 {
        // The order of the variables must have no say.
        pools.iter_mut().for_each(|pool| pool.links.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))));
        let does_as_well = |&seed: &u64| {
            let rng = &mut Rng::new(seed);
            pools.iter().map(|pool| pool.shuffled_hits(rng)).sum::<f64>() >= hits
        };
        ((0..SHUFFLES).into_par_iter().filter(does_as_well).count() + 1) as f64 / (SHUFFLES + 1) as f64
    }

    fn shuffled_hits(&self, rng: &mut Rng) -> f64 {
        let mut free = self.pairs;
        let place = |link: &[f64; 2]| {
            let draw = rng.below(2 * free.iter().sum::<usize>());
            let (pair, way) = (draw / 2, draw % 2);
            let edges = usize::from(pair >= free[0]) + usize::from(pair >= free[0] + free[1]);
            free[edges] -= 1;
            [0.0, link[way], link[0] + link[1]][edges]
        };
        self.links.iter().map(place).sum()
    }
}
