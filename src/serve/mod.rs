//! The server behind `flowproof serve`.
//!
//! It keeps no session. Each request names the labels that the page has changed, and is answered from the files
//! as they are now, with those labels written into the text of the policy. So what the page shows is what `check`
//! says once that text is saved.

mod answers;
mod files;
mod guard;
mod simulation;

use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;

use flowproof::{Error, STACK_BYTES, report};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};

pub use files::Files;
use guard::Guard;

/// Far more than the labels of any model, or the longest run.
const MAX_BODY_BYTES: u64 = 32 << 20;

/// Why a request gets no answer: the HTTP status, and a message for the user.
struct Refusal(u16, String);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(422, error.to_string())
    }
}

/// A server that listens, and does not answer yet.
pub struct Server {
    http: tiny_http::Server,
    guard: Guard,
}

impl Server {
    /// Listens on loopback. Port 0 is any free one.
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        // Connections inherit this. Without it each answer waits 40 ms for a delayed acknowledgement.
        socket2::SockRef::from(&listener).set_tcp_nodelay(true)?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        Ok(Self { http: tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?, guard })
    }

    /// What the user opens. The token is in it.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// Answers until the process is ended. Each request has a thread, so that a long check delays no click.
    pub fn run(&self, files: &Files) {
        let page = report::live_page();
        thread::scope(|scope| {
            for request in self.http.incoming_requests() {
                let work = || self.respond(request, files, &page);
                // A request that is dropped is answered with an error.
                let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            }
        });
    }

    fn respond(&self, mut request: Request, files: &Files, page: &str) {
        let (status, kind, body) = match self.answer(&mut request, files, page) {
            Ok((kind, body)) => (200, kind, body),
            Err(Refusal(status, message)) => {
                (status, "application/json", json!({"error": message}).to_string())
            }
        };
        let mut response =
            Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
        for (name, value) in [
            ("Content-Type", kind),
            ("Cache-Control", "no-store"),
            ("Content-Security-Policy", "frame-ancestors 'none'"),
            ("Cross-Origin-Resource-Policy", "same-origin"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ] {
            response.add_header(Header::from_bytes(name, value).expect("these headers are ASCII"));
        }
        // The page may have been closed.
        let _ = request.respond(response);
    }

    fn answer(
        &self,
        request: &mut Request,
        files: &Files,
        page: &str,
    ) -> Result<(&'static str, String), Refusal> {
        self.guard.check_origin(request)?;
        let path = request.url().to_owned();
        match (request.method(), path.strip_prefix("/api/")) {
            (Method::Get | Method::Head, None) if path == "/" => {
                Ok(("text/html; charset=utf-8", page.to_owned()))
            }
            (Method::Post, Some(name)) => {
                self.guard.check_token(request)?;
                let question =
                    serde_json::from_reader(io::BufReader::new(request.as_reader().take(MAX_BODY_BYTES)));
                let question =
                    question.map_err(|error| Refusal(400, format!("the request is malformed: {error}")))?;
                Ok(("application/json", answers::answer(name, &question, files)?.into_json()))
            }
            _ => Err(Refusal(404, "there is no such page".into())),
        }
    }
}
