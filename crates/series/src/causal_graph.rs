/// A direct effect of one variable on another, or on its own future.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Edge {
    /// A position in the graph's names.
    pub cause: usize,
    /// A position in the graph's names.
    pub effect: usize,
    /// How many steps the effect comes later.
    pub lag: usize,
    /// The change of the effect for one unit of the cause, in the data's units.
    pub weight: f64,
    /// The same with both in standard deviations.
    pub standardised_weight: f64,
    /// False where the data cannot tell the direction. Such a link appears once.
    pub oriented: bool,
}

/// Variables, and the edges among them.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct CausalGraph {
    /// The variables.
    pub names: Vec<String>,
    /// In order of lag, cause and effect.
    pub edges: Vec<Edge>,
}

impl CausalGraph {
    /// Puts the edges in order.
    pub fn new(names: Vec<String>, mut edges: Vec<Edge>) -> CausalGraph {
        edges.sort_by_key(|edge| (edge.lag, edge.cause, edge.effect));
        CausalGraph { names, edges }
    }

    /// The edges between different variables.
    pub fn cross_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.cause != edge.effect)
    }

    /// Whether the oriented same-step edges form no cycle.
    pub fn is_acyclic(&self) -> bool {
        let mut left: Vec<&Edge> = self.edges.iter().filter(|edge| edge.lag == 0 && edge.oriented).collect();
        loop {
            let (mut caused, before) = (vec![false; self.names.len()], left.len());
            left.iter().for_each(|edge| caused[edge.effect] = true);
            left.retain(|edge| caused[edge.cause]);
            if left.len() == before {
                return left.is_empty();
            }
        }
    }
}

impl Edge {
    /// Another weight of this edge, from the data's units to standard deviations.
    #[doc(hidden)]
    pub fn standardise(&self, weight: f64) -> f64 {
        weight * self.standardised_weight / self.weight
    }
}
