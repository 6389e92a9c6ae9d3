//! Parallel, inclusive and complex joins.

use flowproof_index::Id;
use flowproof_model::Role;
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::{HashMap, HashSet};

use super::level::{Level, Site};
use super::{Result, Translator};
use crate::bpmn::graph::{FlowId, Kind};
use crate::scope::{Link, Step};

/// The most inputs for which an inclusive join gets a transition per set of filled inputs.
const MAX_EXACT_INPUTS: usize = 6;

/// A join whose rule depends on the paths through the level, and so is built last.
pub(super) struct Join {
    site: Site,
    inputs: Vec<PlaceId>,
    /// Marked once side strands have arrived, however many.
    side: Option<PlaceId>,
    /// The occurrence of the gateway and its exit.
    fire: Step,
}

/// For each place from which a token can still get to a join, the inputs that it can get to, as a bit set
/// for a narrow join and as a count for a wide one. A place that only leads to the side input has zero.
type Upstream = Vec<(PlaceId, usize)>;

/// How tokens move between the places of one level.
struct Paths {
    /// For each place, the places from which a step brings a token there.
    before: HashMap<PlaceId, Vec<(PlaceId, Via)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Via {
    Step(TransitionId),
    Join(usize),
}

impl Translator<'_> {
    /// Takes note of one `input` of the join at `site`.
    pub(super) fn join(&mut self, level: &mut Level, site: Site, input: PlaceId) {
        let node = &self.graph.nodes[site.node];
        if node.kind != Kind::Parallel {
            return self.deferred(level, site).inputs.push(input);
        }
        if level.parallel_joins.insert(site) {
            let mut step = self.firing(level, site);
            for &flow in &node.incoming {
                step = step.take(self.along(level, site.strand, flow));
            }
            self.net.add(step);
        }
    }

    fn firing(&mut self, level: &mut Level, site: Site) -> Step {
        self.occurrence(site.node).and(&self.exit(level, site))
    }

    fn deferred<'l>(&mut self, level: &'l mut Level, site: Site) -> &'l mut Join {
        if !level.join_at.contains_key(&site) {
            let at = level.joins.len();
            level.join_at.insert(site, at);
            level.joins.push(Join { site, inputs: Vec::new(), side: None, fire: Step::default() });
            level.joins[at].fire = self.firing(level, site);
        }
        &mut level.joins[level.join_at[&site]]
    }

    /// Brings the token of a side strand from `waiting` to the main strand's join at the end of `flow`.
    pub(super) fn hand_over(&mut self, level: &mut Level, flow: FlowId, waiting: PlaceId) {
        let (site, region) = (level.in_main(self.graph.flows[flow].target), level.region());
        if self.graph.nodes[site.node].kind == Kind::Parallel {
            let input = self.along(level, site.strand, flow);
            self.net.add(Step::taking(waiting).with(Link::PaceUntilEmpty(input)).give(input));
        } else {
            let join = self.deferred(level, site);
            let side = *join.side.get_or_insert_with(|| self.place(region, site.node));
            self.net.add(Step::taking(waiting).set(side));
        }
    }

    /// Builds the inclusive and complex joins of `level`, whose steps begin at `first_step`.
    pub(super) fn finish_joins(&mut self, level: &Level, first_step: usize) -> Result<()> {
        if level.joins.is_empty() {
            return Ok(());
        }
        let paths = self.paths(level, first_step);
        for (index, join) in level.joins.iter().enumerate() {
            self.check_limits()?;
            let is_complex = self.graph.nodes[join.site.node].kind == Kind::Complex;
            let is_exact = !is_complex && join.inputs.len() <= MAX_EXACT_INPUTS;
            let upstream = self.upstream(&paths, index, join, is_exact)?;
            let all = if is_exact { (1 << join.inputs.len()) - 1 } else { join.inputs.len() };
            // Whatever can reach every input can reach a filled one, and is never waited for.
            let (far, near): (Upstream, Upstream) =
                upstream.iter().partition(|&&(_, to)| to == all && all > 0);
            let is_near: HashSet<_> = near.iter().map(|&(place, _)| place).collect();
            self.count_visits(level.deciding.len());
            let undecided =
                level.deciding.iter().filter(|(_, branches)| branches.iter().any(|it| is_near.contains(it)));
            let undecided: Vec<_> = undecided.flat_map(|(places, _)| places).copied().collect();
            if is_exact {
                self.exact_join(join, &upstream, &undecided);
                continue;
            }
            let arriving = near.iter().map(|&(place, _)| place).chain(join.inputs.iter().copied());
            let quiet = Step::default().unless(arriving.chain(undecided.iter().copied()).chain(join.side));
            if is_complex {
                let far = far.iter().map(|&(place, _)| place).filter(|place| !undecided.contains(place));
                self.complex_join(level, join, &quiet, &paths, &far.collect());
            } else {
                self.wide_join(level, join, &quiet);
            }
        }
        Ok(())
    }

    fn paths(&self, level: &Level, first_step: usize) -> Paths {
        // A token inside an activity is represented by the place that says that the activity runs.
        let regions: HashSet<_> = level.strands.iter().map(|strand| strand.region).collect();
        let is_own =
            |place: &PlaceId| self.net.busies(*place).is_some_and(|region| regions.contains(&region));
        let mut before = HashMap::<_, Vec<_>>::new();
        let steps = self.net.steps();
        for id in (first_step..steps.len()).map(TransitionId::from_index) {
            for to in steps[id].targets().filter(is_own) {
                before
                    .entry(to)
                    .or_default()
                    .extend(steps[id].sources().filter(is_own).map(|it| (it, Via::Step(id))));
            }
        }
        for (index, join) in level.joins.iter().enumerate() {
            for to in join.fire.targets().filter(is_own) {
                let inputs = join.inputs.iter().copied().chain(join.side);
                before.entry(to).or_default().extend(inputs.map(|input| (input, Via::Join(index))));
            }
        }
        Paths { before }
    }

    fn upstream(&self, paths: &Paths, index: usize, join: &Join, as_bits: bool) -> Result<Upstream> {
        // For each place, what it can reach, and the number of the last search that met it.
        let mut found = HashMap::<PlaceId, (usize, usize)>::new();
        for (number, input) in join.inputs.iter().copied().chain(join.side).enumerate() {
            let weight = match number {
                _ if number == join.inputs.len() => 0,
                _ if as_bits => 1 << number,
                _ => 1,
            };
            self.check_limits()?;
            let mut pending = vec![input];
            while let Some(place) = pending.pop() {
                let before = paths.before.get(&place).map_or(&[][..], Vec::as_slice);
                self.count_visits(4 * before.len());
                for &(earlier, _) in before.iter().filter(|&&(_, via)| via != Via::Join(index)) {
                    let (reach, search) = found.entry(earlier).or_insert((0, usize::MAX));
                    if std::mem::replace(search, number) != number {
                        *reach += weight;
                        pending.push(earlier);
                    }
                }
            }
        }
        let mut upstream: Upstream = found.into_iter().map(|(place, (reach, _))| (place, reach)).collect();
        upstream.sort_unstable();
        Ok(upstream)
    }

    /// The standard's rule: fire unless a token can still reach an empty input but no filled one.
    fn exact_join(&mut self, join: &Join, upstream: &Upstream, undecided: &[PlaceId]) {
        for filled in usize::from(join.side.is_none())..1 << join.inputs.len() {
            let awaited = upstream.iter().filter(|&&(_, reach)| reach & filled == 0).map(|&(place, _)| place);
            let mut step = join.fire.clone().unless(awaited.chain(undecided.iter().copied()));
            for (number, &input) in join.inputs.iter().enumerate() {
                step = step.with(if filled >> number & 1 == 1 {
                    Link::Take(input)
                } else {
                    Link::Unless(input)
                });
            }
            if let Some(side) = join.side {
                step = step.with(if filled == 0 { Link::Take(side) } else { Link::Clear(side) });
            }
            self.net.add(step);
        }
    }

    /// Counts the tokens that arrive and forgets where, which keeps the net and its markings linear.
    fn wide_join(&mut self, level: &Level, join: &Join, quiet: &Step) {
        let arrived = self.place_with(level.strands[join.site.strand].region, join.site.node, Role::Counter);
        for input in join.inputs.iter().copied().chain(join.side) {
            self.net.add(Step::taking(input).give(arrived));
        }
        self.net.add(join.fire.clone().take(arrived).with(Link::Clear(arrived)).and(quiet));
        let rule =
            "also waits for a token that can reach both a filled and an empty input, unless it can reach all";
        self.assume(join.site.node, &format!("has more than {MAX_EXACT_INPUTS} inputs, so it {rule}"));
    }

    /// Fires on any token, swallows those that follow, and is ready again when no more can come.
    fn complex_join(
        &mut self,
        level: &Level,
        join: &Join,
        quiet: &Step,
        paths: &Paths,
        far: &HashSet<PlaceId>,
    ) {
        let fired = self.place(level.strands[join.site.strand].region, join.site.node);
        for input in join.inputs.iter().copied().chain(join.side) {
            self.net.add(join.fire.clone().take(input).unless([fired]).give(fired));
            self.net.add(Step::taking(input).with(Link::Read(fired)));
        }
        self.net.add(Step::taking(fired).and(quiet));
        // The tokens of the next round must not be swallowed with this one's.
        let near = quiet
            .links
            .iter()
            .filter_map(|link| if let Link::Unless(place) = link { Some(place) } else { None });
        for &(from, via) in near.filter_map(|place| paths.before.get(place)).flatten() {
            if let (true, Via::Step(step)) = (far.contains(&from), via) {
                self.net.amend(step, Link::PaceUntilEmpty(fired));
            }
        }
        self.assume(join.site.node, "may fire on any of its inputs, since its condition is not evaluated");
    }
}
