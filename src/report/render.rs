//! Any result in any form.

use serde_json::Value;

use super::assess::{assess_json, assess_text};
use super::audit::{audit_html, audit_json, audit_text};
use super::check::{check_json, check_text};
use super::disclosure::{disclosure_json, disclosure_text};
use super::exhibit::{Exhibit, html_report};
use super::failure::{failure_json, failure_text};
use super::json::json_line;
use super::sarif;
use super::verify::{verify_json, verify_text};
use crate::audit::Audit;
use crate::secrets::Disclosure;
use crate::timed::{Automata, Question, Verification};
use crate::{Assessment, Check, Error, Process};

/// The forms of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// For people
    Text,
    /// One object per input, one per line
    Json,
    /// SARIF 2.1.0, for code review
    Sarif,
    /// One page that needs no other file
    Html,
}

/// The result for one input, with what it is about.
#[derive(Clone, Copy)]
pub enum Report<'a> {
    /// That of [`Process::check`].
    Check(&'a Process, &'a Check),
    /// That of [`Process::assess`], and how many of the valid assessments are to be listed.
    Assessment(&'a Process, &'a Assessment, usize),
    /// That of [`Process::disclosure`].
    Disclosure(&'a Process, &'a Disclosure),
    /// That of [`Automata::verify`].
    Verification(&'a Automata, &'a [Question], &'a Verification),
    /// That of [`Log::audit`](crate::Log::audit).
    Audit(&'a Audit<'a>),
    /// The name of an input, and why it could not be analysed.
    Failure(&'a str, &'a Error),
}

impl Report<'_> {
    /// As a document of its own.
    pub fn render(self, form: Form) -> String {
        let mut document = Document::default();
        document.add(self.part(form)) + &document.finish()
    }

    /// As a part of a [`Document`] on several inputs.
    pub fn part(self, form: Form) -> Part {
        Part(match form {
            Form::Text => Piece::Whole(self.text()),
            Form::Json => Piece::Whole(self.json()),
            Form::Sarif => Piece::Sarif(self.sarif()),
            Form::Html => self.html(),
        })
    }

    fn text(self) -> String {
        match self {
            Self::Check(process, check) => check_text(process, check),
            Self::Assessment(process, assessment, listed) => assess_text(process, assessment, listed),
            Self::Disclosure(process, disclosure) => disclosure_text(process, disclosure),
            Self::Verification(automata, questions, answers) => verify_text(automata, questions, answers),
            Self::Audit(audit) => audit_text(audit),
            Self::Failure(model, error) => failure_text(model, error),
        }
    }

    fn json(self) -> String {
        match self {
            Self::Check(process, check) => json_line(&check_json(process, check)),
            Self::Assessment(process, it, listed) => json_line(&assess_json(process, it, listed)),
            Self::Disclosure(process, disclosure) => json_line(&disclosure_json(process, disclosure)),
            Self::Verification(automata, questions, it) => json_line(&verify_json(automata, questions, it)),
            Self::Audit(audit) => json_line(&audit_json(audit)),
            Self::Failure(model, error) => json_line(&failure_json(model, error)),
        }
    }

    fn sarif(self) -> Vec<Value> {
        match self {
            Self::Check(process, check) => sarif::of_check(&check_json(process, check), process.workflow()),
            Self::Assessment(process, assessment, _) => {
                sarif::of_assessment(&assess_json(process, assessment, 0), process.workflow())
            }
            Self::Disclosure(process, disclosure) => {
                sarif::of_disclosure(&disclosure_json(process, disclosure), process.workflow())
            }
            Self::Verification(automata, questions, answers) => {
                sarif::of_verification(&verify_json(automata, questions, answers))
            }
            Self::Audit(audit) => sarif::of_audit(&audit_json(audit)),
            Self::Failure(model, error) => sarif::of_failure(&failure_json(model, error)),
        }
    }

    fn html(self) -> Piece {
        Piece::Exhibit(match self {
            Self::Check(process, check) => Exhibit::of_process(process).with_check(process, check),
            Self::Assessment(process, it, _) => Exhibit::of_process(process).with_assessment(process, it),
            Self::Disclosure(process, it) => Exhibit::of_process(process).with_disclosure(process, it),
            Self::Verification(automata, questions, answers) => {
                Exhibit::of_automata(automata).with_answers(automata, questions, answers)
            }
            Self::Audit(audit) => return Piece::Whole(audit_html(audit)),
            Self::Failure(model, error) => Exhibit::of_failure(model, error),
        })
    }
}

/// A [`Report`] in one form. It borrows nothing, so the thread that has the result can make it.
pub struct Part(Piece);

enum Piece {
    /// What needs nothing around it.
    Whole(String),
    Sarif(Vec<Value>),
    Exhibit(Exhibit),
}

/// The reports on several inputs, all in one form.
#[derive(Default)]
pub struct Document {
    sarif: Option<Vec<Value>>,
    exhibits: Vec<Exhibit>,
}

impl Document {
    /// Adds `part`, and gives what can be written at once: all of text and JSON, and nothing of one SARIF log or
    /// one page.
    #[must_use]
    pub fn add(&mut self, part: Part) -> String {
        match part.0 {
            Piece::Whole(text) => return text,
            Piece::Sarif(results) => self.sarif.get_or_insert_default().extend(results),
            Piece::Exhibit(exhibit) => self.exhibits.push(exhibit),
        }
        String::new()
    }

    /// What remains to be written.
    pub fn finish(self) -> String {
        let page = (!self.exhibits.is_empty()).then(|| html_report(&self.exhibits));
        self.sarif.map(|results| sarif::log(&results)).into_iter().chain(page).collect()
    }
}
