//! Who is answered: the server's own page, and no other site or user.

use std::io;

use tiny_http::Request;

use super::Refusal;

pub(super) struct Guard {
    port: u16,
    token: String,
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(bytes)) })
    }

    /// A browser sends the fragment of an address to nobody, so the token stays out of logs and referrers.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/#{}", self.port, self.token)
    }

    /// `Host` stops a foreign name that resolves to loopback, and `Origin` a foreign page.
    pub fn check_origin(&self, request: &Request) -> Result<(), Refusal> {
        let host = header(request, "Host").unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_own = matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port);
        if is_own
            && header(request, "Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        {
            Ok(())
        } else {
            Err(Refusal(403, "this server answers only its own page".into()))
        }
    }

    /// Reading needs the token too, since other users of the machine can reach loopback.
    pub fn check_token(&self, request: &Request) -> Result<(), Refusal> {
        let given = header(request, "X-Flowproof-Token").unwrap_or_default();
        // The time taken does not depend on where the two differ.
        let difference = given.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
        if given.len() == self.token.len() && difference == 0 {
            Ok(())
        } else {
            Err(Refusal(403, "open the whole address that `flowproof serve` has printed".into()))
        }
    }
}
