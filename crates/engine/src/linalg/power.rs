//! The fewest products that reach a power.

/// Steps `(i, j)`, each of which appends the product of entries `i` and `j` to a list that starts with the base.
/// The last entry is then the base to the `exponent`, which is at least 1.
///
/// This follows Knuth's power tree, which beats repeated squaring: 8 products for 83, not 9.
pub(crate) fn chain(exponent: usize) -> Vec<(usize, usize)> {
    let mut parent = vec![0; exponent + 1];
    let path_to = |parent: &[usize], node: usize| {
        let mut path: Vec<usize> =
            std::iter::successors(Some(node), |&node| (node > 1).then(|| parent[node])).collect();
        path.reverse();
        path
    };
    let mut queue = std::collections::VecDeque::from([1]);
    while let Some(node) = queue.pop_front() {
        for earlier in path_to(&parent, node) {
            if parent.get(node + earlier) == Some(&0) {
                parent[node + earlier] = node;
                queue.push_back(node + earlier);
            }
        }
    }
    let path = path_to(&parent, exponent);
    (1..path.len()).map(|step| (step - 1, path.partition_point(|&power| power < path[step] - path[step - 1]))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn chains_reach_their_exponent_no_later_than_squaring() {
        for exponent in 1..300usize {
            let mut powers = vec![1];
            for (i, j) in super::chain(exponent) {
                powers.push(powers[i] + powers[j]);
            }
            assert_eq!(powers.last(), Some(&exponent));
            assert!(powers.len() as u32 <= exponent.ilog2() + exponent.count_ones());
        }
        assert_eq!(super::chain(83).len(), 8);
    }
}
