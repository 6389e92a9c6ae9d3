//! The simulator by hand: a command on each line of standard input, from a terminal or from a script.

use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use flowproof::Error;
use flowproof::report::simulation::{remark_text, steps_text};
use flowproof::simulate::{Session, Stage, Trace};

use super::{Args, Form, report, sink};
use crate::cli::status::Status;
use crate::output::{Sink, tell};

const HELP: &str = "  N [DELAY]     take choice N, after DELAY or as soon as it can be
  (empty line)  go forward, or take the only choice
  wait DELAY    let time pass
  random [N]    take N steps at random
  back [N]      go back
  forward [N]   go forward again
  goto N        go to the state after step N
  reset         go to the start
  show          show the state
  trace         list all steps
  save FILE     save the steps that lead here
  load FILE     go to the start of a saved trace, with its steps ahead
  quit          leave; so does Ctrl-D
A command may be cut short, down to its first letter; `r` is random and `s` is show.
";
/// The first that begins with what was typed is meant.
const COMMANDS: [&str; 14] = [
    "wait", "random", "back", "forward", "goto", "reset", "show", "trace", "save", "load", "help", "?",
    "quit", "exit",
];

pub(super) struct Console<'a> {
    pub args: &'a Args,
    pub stage: &'a Stage<'a>,
    pub session: Session<'a>,
    pub random: Rng,
    /// The files that `save` must not replace.
    pub protected: &'a [PathBuf],
}

fn print(text: &str) -> Result<(), Error> {
    Sink::new(None, [])?.finish(text)
}

fn usage(message: impl std::fmt::Display) -> Error {
    Error::about("command", message)
}

impl Console<'_> {
    /// A script stops at the first command that fails. At a terminal the user just tries again.
    pub fn run(&mut self, shows_start: bool) -> Result<Status, Error> {
        let is_live = io::stdin().is_terminal();
        if shows_start {
            print(&report(self.args, &mut self.session, 0, None)?)?;
        }
        if is_live {
            tell("Type the number of a choice, or `help`.\n");
        }
        let mut lines = io::stdin().lock().split(b'\n');
        for number in 1.. {
            tell(if is_live { "> " } else { "" });
            let Some(line) = lines.next() else { break };
            let line = line.map_err(|error| Error::about("standard input", error))?;
            match self.obey(String::from_utf8_lossy(&line).trim()) {
                Ok(Some(answer)) => print(&answer)?,
                Ok(None) => return Ok(Status::Holds),
                Err(error) if is_live && error.diagnostic().position.is_none() => {
                    tell(&remark_text(&format!("error: {}", error.diagnostic())));
                }
                Err(error) if is_live => tell(&error.render()),
                Err(error) => {
                    tell(&remark_text(&format!(
                        "error: line {number} of the commands: {}",
                        error.diagnostic()
                    )));
                    return Ok(Status::BadInput);
                }
            }
        }
        tell(if is_live { "\n" } else { "" });
        Ok(Status::Holds)
    }

    /// What to print, or `None` to leave.
    fn obey(&mut self, line: &str) -> Result<Option<String>, Error> {
        let (word, rest) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let count = |default: Option<usize>| match rest {
            "" => default.ok_or_else(|| usage(format!("`{word}` needs a number"))),
            _ => rest.parse().map_err(|_| usage(format!("\"{rest}\" is no number of steps"))),
        };
        let argument = |what| {
            Some(rest).filter(|it| !it.is_empty()).ok_or_else(|| usage(format!("`{word}` needs {what}")))
        };
        let (session, lower) = (&mut self.session, word.to_lowercase());
        let mut before = session.position();
        match (word.parse::<usize>(), COMMANDS.into_iter().find(|command| command.starts_with(&lower))) {
            _ if word.is_empty() => match session.view()? {
                view if view.ahead > 0 => session.go_to(before + 1),
                view if view.choices.len() == 1 => session.choose(0, None)?,
                _ => {}
            },
            (Ok(0), _) => return Err(usage("the choices are numbered from 1")),
            (Ok(number), _) => session.choose(number - 1, Some(rest).filter(|it| !it.is_empty()))?,
            (_, Some("wait")) => session.wait(argument("a delay")?)?,
            (_, Some("random")) => session.random(&mut self.random, count(Some(1))?.min(MAX_RANDOM))?,
            (_, Some("back")) => session.go_to(before.saturating_sub(count(Some(1))?)),
            (_, Some("forward")) => session.go_to(before.saturating_add(count(Some(1))?)),
            (_, Some("goto")) => session.go_to(count(None)?),
            (_, Some("reset")) => session.go_to(0),
            (_, Some("show")) => {}
            (_, Some("trace")) if self.args.format == Form::Json => before = 0,
            (_, Some("trace")) => return Ok(Some(steps_text(session.history(0), 1, Some(before)))),
            (_, Some("save")) => {
                sink(Path::new(argument("a file name")?), self.protected)?
                    .finish(&session.trace().to_json())?;
                tell(&remark_text(&format!("Saved as {rest}.")));
                return Ok(Some(String::new()));
            }
            (_, Some("load")) if rest == "-" => return Err(usage("`load` needs a file name")),
            (_, Some("load")) => {
                *session = self.stage.replay(&Trace::open(argument("a file name")?)?)?;
                session.go_to(0);
            }
            (_, Some("help" | "?")) => {
                tell(HELP);
                return Ok(Some(String::new()));
            }
            (_, Some(_)) => return Ok(None),
            (_, None) => return Err(usage(format!("there is no command \"{word}\"; try `help`"))),
        }
        report(self.args, session, before, None).map(Some)
    }
}

const MAX_RANDOM: usize = 1_000_000;
