/// Which variables lead to which, in a graph that grows edge by edge and never gets a cycle.
pub struct Ancestry {
    /// By start and then end. Each variable leads to itself.
    leads: Vec<Vec<bool>>,
}

impl Ancestry {
    /// For a graph without edges.
    pub fn new(variables: usize) -> Ancestry {
        Ancestry { leads: (0..variables).map(|from| (0..variables).map(|to| from == to).collect()).collect() }
    }

    /// Whether there is a path from one variable to another.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        self.leads[from][to]
    }

    /// Adds an edge unless it would close a cycle, and says whether it did.
    pub fn try_add(&mut self, cause: usize, effect: usize) -> bool {
        if self.leads[effect][cause] {
            return false;
        }
        let onward = self.leads[effect].clone();
        for ends in self.leads.iter_mut().filter(|ends| ends[cause] && !ends[effect]) {
            ends.iter_mut().zip(&onward).for_each(|(end, onward)| *end |= onward);
        }
        true
    }

    /// The variables on the paths from one to another, with both ends.
    pub fn between(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        (0..self.leads.len()).filter(move |&on| self.leads[from][on] && self.leads[on][to])
    }
}
