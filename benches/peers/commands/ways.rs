//! The ways to ask beside the command line: the library, and the page's server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use flowproof::audit::Terms;
use flowproof::report::{Form, Report};
use flowproof::timed::{Automata, Options};
use flowproof::{Aspect, AssessOptions, Budget, Error, Limits, Log, PolicySource, Process};

use super::SECONDS;
use crate::measure::flowproof;

/// From the file to the JSON of a command.
pub fn library(command: &str, file: &Path, query: &str) -> Result<String, Error> {
    let budget = &Budget::start(Limits { time: Some(Duration::from_secs(SECONDS)), memory: None });
    let json = |report: Report<'_>| Ok(report.render(Form::Json));
    if command == "audit" {
        return json(Report::Audit(
            &Log::open(file)?.audit(Terms::of(&PolicySource::beside(file)?), budget)?,
        ));
    }
    if command == "verify" {
        let mut automata = Automata::open(file)?;
        let questions = [automata.question(query)?];
        let answers = automata.verify(&questions, &Options::default(), budget);
        return json(Report::Verification(&automata, &questions, &answers));
    }
    let process = &Process::open(file)?;
    match command {
        "check" => json(Report::Check(process, &process.check(&Aspect::ALL, budget)?)),
        "assess" => json(Report::Assessment(process, &process.assess(AssessOptions::default(), budget), 0)),
        _ => json(Report::Disclosure(process, &process.disclosure(budget))),
    }
}

/// A running `flowproof serve`.
pub struct Page {
    server: Child,
    host: String,
    token: String,
}

impl Page {
    pub fn serve(file: &Path) -> Self {
        let mut call = flowproof();
        call.arg("serve").arg(file).args(["--port", "0", "--timeout", &SECONDS.to_string()]);
        let mut server =
            call.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("it can be started");
        let address = BufReader::new(server.stdout.take().expect("it is piped")).lines().next();
        let address = address.and_then(Result::ok).expect("it prints its address");
        let (host, token) = address.trim_start_matches("http://").split_once("/#").expect("it has a token");
        Self { host: host.into(), token: token.into(), server }
    }

    pub fn ask(&self, question: &str, body: &str) -> std::io::Result<String> {
        let (Self { host, token, .. }, length) = (self, body.len());
        let headers = format!("Host: {host}\r\nX-Flowproof-Token: {token}\r\nContent-Length: {length}");
        let request =
            format!("POST /api/{question} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n{body}");
        let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut answer)?;
        assert!(answer.starts_with("HTTP/1.1 200"), "{question}: {answer}");
        Ok(answer)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
