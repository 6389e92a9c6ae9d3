//! The progress bar on standard error.

use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use flowproof::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::output::IS_BAR_SHOWN;

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// Runs `work`, which advances the bar once per input and whose searches report to the counter.
/// The bar shows only on a terminal.
pub fn with_bar<R>(inputs: usize, work: impl FnOnce(&ProgressBar, &Progress) -> R) -> R {
    let (bar, progress) = (ProgressBar::hidden(), Progress::default());
    if !io::stderr().is_terminal() {
        return work(&bar, &progress);
    }
    let template = if inputs > 1 {
        "{bar:30} {pos}/{len} models, {msg}, {elapsed}"
    } else {
        "{spinner} {msg}, {elapsed}"
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.set_length(inputs as u64);
    thread::scope(|scope| {
        let (working, watched) = mpsc::channel::<()>();
        let (bar, progress) = (&bar, &progress);
        scope.spawn(move || {
            let mut wait = DELAY;
            while watched.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                if wait == DELAY {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    IS_BAR_SHOWN.store(!bar.is_hidden(), Ordering::Relaxed);
                }
                bar.set_message(format!("{} states", HumanCount(progress.states())));
                bar.tick();
                wait = REFRESH;
            }
            bar.finish_and_clear();
            IS_BAR_SHOWN.store(false, Ordering::Relaxed);
        });
        let result = work(bar, progress);
        drop(working);
        result
    })
}
