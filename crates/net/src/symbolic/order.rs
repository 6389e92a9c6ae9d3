//! The order of the places, which decides the size of a diagram.

use crate::{Id, IdVec, Net, PlaceId};

/// Places that belong together side by side, and those that many steps share at the bottom.
///
/// Clusters are merged along the tightest ties first, as in Kruskal's algorithm. A tie is loose if its transition has
/// many places, as a fork has, or its place many transitions, as a resource has.
pub(super) fn of(net: &Net) -> Vec<PlaceId> {
    const SHARED_FROM: usize = 12;
    let degree = |place| net.consumers(place).len() + net.producers(place).len();
    let mut ties = Vec::new();
    for t in net.transitions() {
        let mut around: Vec<PlaceId> =
            net.inputs(t).iter().chain(net.outputs(t)).map(|arc| arc.place).collect();
        let arity = around.len();
        around.retain(|&place| degree(place) < SHARED_FROM);
        let pairs = around.windows(2);
        ties.extend(pairs.map(|pair| (arity * degree(pair[0]).max(degree(pair[1])), pair[0], pair[1])));
    }
    ties.sort_by_key(|tie| tie.0);

    let mut cluster_of: IdVec<PlaceId, usize> = net.places().map(Id::index).collect();
    let mut clusters: Vec<Vec<PlaceId>> = net.places().map(|place| vec![place]).collect();
    for (_, a, b) in ties {
        let (kept, merged) = (cluster_of[a], cluster_of[b]);
        if kept != merged {
            let mut moved = std::mem::take(&mut clusters[merged]);
            // Each is turned so that the tie is short.
            let is_in_front = |list: &[PlaceId], place| list[..list.len() / 2].contains(&place);
            if is_in_front(&clusters[kept], a) {
                clusters[kept].reverse();
            }
            if !is_in_front(&moved, b) {
                moved.reverse();
            }
            moved.iter().for_each(|&place| cluster_of[place] = kept);
            clusters[kept].append(&mut moved);
        }
    }
    let mut order = clusters.concat();
    order.sort_by_key(|&place| degree(place) >= SHARED_FROM);
    order
}
