//! Splits a guard into cases, since neither UPPAAL nor TChecker allows `||` or `!=` between clocks.

use flowproof_timed::model::{ClockTest, Comparison, Condition, Edge, Expr, Network};

const MAX_CASES: usize = 10_000;

/// Gives each edge a guard for which `fits` holds, with one edge for each case.
pub(crate) fn split_guards(network: &mut Network, fits: fn(&Condition) -> bool) -> Result<(), String> {
    for process in &mut network.processes {
        for mut edge in std::mem::take(&mut process.edges) {
            let guard = std::mem::replace(&mut edge.guard, Condition::TRUE);
            let cases =
                cases(guard, fits).ok_or_else(|| format!("a guard with more than {MAX_CASES} cases"))?;
            process.edges.extend(cases.into_iter().map(|guard| Edge { guard, ..edge.clone() }));
        }
    }
    Ok(())
}

fn cases(guard: Condition, fits: fn(&Condition) -> bool) -> Option<Vec<Condition>> {
    let mut found = match guard {
        guard if fits(&guard) => vec![guard],
        Condition::Clock(test) => [Comparison::Lt, Comparison::Gt]
            .map(|comparison| Condition::Clock(Box::new(ClockTest { comparison, ..(*test).clone() })))
            .into(),
        Condition::All(parts) => parts.into_iter().try_fold(vec![Condition::TRUE], |so_far, part| {
            let next = cases(part, fits).filter(|next| next.len() * so_far.len() <= MAX_CASES)?;
            let both = |a: &Condition| {
                next.iter().map(|b| Condition::all([a.clone(), b.clone()])).collect::<Vec<_>>()
            };
            Some(so_far.iter().flat_map(both).collect())
        })?,
        Condition::Any(parts) => {
            // The data that comes first may be what keeps a later index in range.
            let (mut found, mut otherwise) = (Vec::new(), Condition::TRUE);
            for part in parts {
                let next = matches!(part, Condition::Data(_)).then(|| part.clone().negated());
                found.extend(
                    cases(part, fits)?.into_iter().map(|case| Condition::all([otherwise.clone(), case])),
                );
                otherwise = Condition::all([otherwise].into_iter().chain(next));
                if found.len() > MAX_CASES {
                    return None;
                }
            }
            found
        }
        guard => vec![guard],
    };
    found.retain(|case| *case != Condition::Data(Expr::Const(0)));
    Some(found)
}
