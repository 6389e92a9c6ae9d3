//! Running one job on many inputs, in parallel, with the results in input order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use flowproof::report::{Document, Form, Part, Report};
use flowproof::{Budget, Error, Limits, STACK_BYTES};

use super::options::RunOptions;
use super::progress::with_bar;
use super::status::Status;
use crate::output::{Sink, tell};

/// The result for one input, in the format that was asked for.
pub struct Answer {
    pub status: Status,
    pub part: Part,
}

/// Runs `job` on each of `models` under a budget of its own, and writes the reports.
/// `other_inputs`, such as a policy file, are protected from `-o` like the models.
pub fn run(
    models: &[PathBuf],
    other_inputs: &[&Path],
    options: &RunOptions,
    limits: Limits,
    job: impl Fn(&Path, &Budget) -> Result<Answer, Error> + Sync,
) -> Result<Status, Error> {
    let inputs = models.iter().map(PathBuf::as_path).chain(other_inputs.iter().copied());
    let mut sink = Sink::new(options.output.as_deref(), inputs)?;
    let mut statuses = Vec::with_capacity(models.len());
    let mut document = Document::default();
    // Many models share the threads between them, and one has them all for its searches.
    let (workers, threads) = match models.len() {
        0 | 1 => (1, options.threads),
        count => {
            let all = Budget::unlimited().with_threads(options.threads).threads();
            (all.min(count), NonZeroUsize::new((all / count).max(1)))
        }
    };
    with_bar(models.len(), |bar, progress| {
        let work = |path: &PathBuf| {
            let result = job(path, &Budget::start(limits).with_threads(threads).reporting_to(progress));
            bar.inc(1);
            result
        };
        in_order(models, workers, work, |path, result| {
            bar.suspend(|| {
                let answer = result.unwrap_or_else(|error| failure(path, &error, options.format));
                statuses.push(answer.status);
                sink.write(&document.add(answer.part))
            })
        })
    })?;
    let is_summed_up = options.format == Form::Text && models.len() > 1;
    sink.finish(&if is_summed_up { summary(&statuses) } else { document.finish() })?;
    Ok(statuses.into_iter().max().unwrap_or(Status::Holds))
}

fn failure(path: &Path, error: &Error, form: Form) -> Answer {
    if !error.is_unsupported() {
        tell(&error.render());
    }
    Answer {
        status: Status::of_error(error),
        part: Report::Failure(&path.to_string_lossy(), error).part(form),
    }
}

fn summary(statuses: &[Status]) -> String {
    let words = [
        (Status::Holds, "passed"),
        (Status::Violated, "failed"),
        (Status::Undecided, "unknown"),
        (Status::BadInput, "could not be read"),
    ];
    let counts =
        words.map(|(status, word)| (statuses.iter().filter(|&&other| other == status).count(), word));
    let parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}")).collect();
    format!("\n{} models: {}.\n", statuses.len(), parts.join(", "))
}

/// Hands each result to `deliver` as soon as all earlier ones have been delivered.
fn in_order<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut deliver: impl FnMut(&T, R) -> Result<(), Error>,
) -> Result<(), Error> {
    if threads == 1 {
        return items.iter().try_for_each(|item| deliver(item, work(item)));
    }
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..threads {
            let (sender, next, work) = (sender.clone(), &next, &work);
            let worker = move || {
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                indices
                    .take_while(|&index| index < items.len())
                    .try_for_each(|index| sender.send((index, work(&items[index]))))
                    .ok()
            };
            let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
            started
                .map_err(|error| Error::about("--threads", format_args!("cannot start a thread: {error}")))?;
        }
        drop(sender);
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (index, result) in results {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&due) {
                deliver(&items[due], result)?;
                due += 1;
            }
        }
        Ok(())
    })
}
