//! Whom the server answers, and what it does to files.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::common::Folder;

const POLICY: &str = "m.flowproof.toml";

struct Server {
    child: Child,
    host: String,
    token: String,
    folder: Folder,
}

impl Server {
    fn start(policy: &str) -> Self {
        let folder = Folder::with(&[("m.pnml", crate::INSURANCE), (POLICY, policy)]);
        let mut command = Command::new(env!("CARGO_BIN_EXE_flowproof"));
        command.arg("serve").arg(folder.path("m.pnml")).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, mut address) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let (host, token) = address.trim().trim_start_matches("http://").split_once("/#").unwrap();
        Self { child, host: host.into(), token: token.into(), folder }
    }

    fn send(&self, start: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let headers = String::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let head =
            format!("{start} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn ask(&self, name: &str, question: Value) -> (u16, Value) {
        let headers = [("Host", &*self.host), ("X-Flowproof-Token", &self.token)];
        let (status, body) = self.send(&format!("POST /api/{name}"), &headers, &question.to_string());
        (status, serde_json::from_str(&body).unwrap())
    }

    fn digest(&self) -> Value {
        self.ask("model", json!({})).1["file"]["digest"].take()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn only_its_own_page_is_answered() {
    let server = Server::start("");
    assert!(server.host.starts_with("127.0.0.1:"));
    let body = json!({"edits": {"submit": "high"}, "seen": server.digest()}).to_string();
    let (host, token) = (("Host", &*server.host), ("X-Flowproof-Token", &*server.token));
    let rebound = server.host.replace("127.0.0.1", "rebound.example");
    let refused: [&[_]; 8] = [
        &[host],
        &[token],
        &[host, (token.0, &token.1[..31])],
        &[host, (token.0, &"0".repeat(32))],
        &[("Host", &rebound), token],
        &[host, token, ("Origin", "http://other.example")],
        &[host, token, ("Origin", "http://127.0.0.1:1")],
        &[host, token, ("Origin", "null")],
    ];
    for headers in refused {
        for start in ["POST /api/save", "POST /api/model"] {
            assert_eq!(server.send(start, headers, &body).0, 403, "{headers:?}");
        }
    }
    assert_eq!(server.send("GET /", &[("Host", &rebound)], "").0, 403);
    for path in ["/m.pnml", "/../m.pnml", "/api/model"] {
        assert_eq!(server.send(&format!("GET {path}"), &[host, token], "").0, 404);
    }
    let (status, page) = server.send("GET /", &[host], "");
    assert!(status == 200 && !page.contains(token.1) && !page.contains("Submit claim"));
    assert_eq!(server.folder.read(POLICY), "");
    let origin = format!("http://{}", server.host);
    assert_eq!(server.send("POST /api/save", &[host, token, ("Origin", &origin)], &body).0, 200);
    assert_eq!(server.folder.read(POLICY), "[tasks]\n\"Submit claim\" = \"high\"\n");
}

#[test]
fn a_save_that_is_stale_or_wrong_leaves_the_file_alone() {
    let server = Server::start("# mine\n");
    let save = |edits, seen| server.ask("save", json!({"edits": edits, "seen": seen})).0;
    let stale = server.digest();
    server.folder.write(POLICY, "# them\n");
    assert_eq!(save(json!({"submit": "high"}), stale), 409);
    assert_eq!(save(json!({"submit": "hihg"}), server.digest()), 422);
    assert_eq!(save(json!({"nobody": "high"}), server.digest()), 422);
    assert_eq!(save(json!([1]), server.digest()), 400);
    assert_eq!(server.folder.read(POLICY), "# them\n");
}

#[test]
fn the_levels_on_offer_are_those_that_leave_a_valid_assessment() {
    let server = Server::start("levels = ['none < hr < all', 'none < it < all']\n");
    let edits = json!({"submit": "hr", "initiate": "all", "collect": "hr"});
    for task in ["submit", "collect", "initiate", "prepare"] {
        let offered = server.ask("choices", json!({"edits": edits, "task": task})).1;
        for level in ["none", "hr", "it", "all"] {
            let mut tried = edits.clone();
            tried[task] = level.into();
            let is_valid = server.ask("assess", json!({"edits": tried})).1["assess"]["valid"] != "0";
            assert_eq!(
                offered["levels"].as_array().unwrap().contains(&level.into()),
                is_valid,
                "{task} {level}"
            );
        }
    }
}

#[test]
fn bad_input_ends_the_command_at_once() {
    let folder = Folder::with(&[("m.pnml", crate::INSURANCE), ("bad.toml", "[tasks]\nsubmitt = 'low'")]);
    for line in
        ["serve gone.pnml", "serve -", "serve m.pnml --policy gone.toml", "serve m.pnml --policy bad.toml"]
    {
        assert_eq!(folder.run(line).code, 2, "{line}");
    }
}
