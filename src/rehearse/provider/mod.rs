//! A mock model provider on a loopback port. It refuses its first calls if told to, then answers.

mod canned;
mod chat;
mod reply;
mod request;
mod schema;
mod services;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};

use super::secret::Secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calls {
    pub received: usize,
    pub refused: usize,
    /// Some request held the synthetic credential.
    pub leaked: bool,
}

#[derive(Default)]
struct Shared {
    to_refuse: AtomicUsize,
    received: AtomicUsize,
    leaked: AtomicBool,
    closing: AtomicBool,
}

pub struct Provider {
    address: SocketAddr,
    shared: Arc<Shared>,
    listening: Option<JoinHandle<()>>,
}

impl Provider {
    pub fn start(secret: &Secret) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .context("cannot listen on a loopback port for the mock provider")?;
        let (address, shared) = (listener.local_addr()?, Arc::<Shared>::default());
        let (state, secret) = (shared.clone(), secret.clone());
        let listen = move || {
            for stream in listener.incoming().take_while(|_| !state.closing.load(SeqCst)).flatten()
            {
                let (state, secret) = (state.clone(), secret.clone());
                // Each connection gets a thread, because clients open connections before they need
                // them. Errors on a connection are ignored.
                let _ = thread::Builder::new().spawn(move || serve(&stream, &state, &secret));
            }
        };
        Ok(Self { address, shared, listening: Some(thread::Builder::new().spawn(listen)?) })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn refuse_first(&self, calls: usize) {
        self.shared.to_refuse.store(calls, SeqCst);
    }

    pub fn calls(&self) -> Calls {
        let received = self.shared.received.load(SeqCst);
        let refused = received.min(self.shared.to_refuse.load(SeqCst));
        Calls { received, refused, leaked: self.shared.leaked.load(SeqCst) }
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.shared.closing.store(true, SeqCst);
        // Connect once, to wake the listener from `accept`.
        if let (Ok(_), Some(listening)) = (TcpStream::connect(self.address), self.listening.take())
        {
            let _ = listening.join();
        }
    }
}

/// Counts a call before answering it, so that the counts are final once the job has ended.
fn serve(mut stream: &TcpStream, shared: &Shared, secret: &Secret) -> io::Result<()> {
    let mut search = secret.search();
    let request = request::read(stream, &mut |bytes| {
        search.feed(bytes);
        shared.leaked.fetch_or(search.found, SeqCst);
    })?;
    let refused = shared.received.fetch_add(1, SeqCst) < shared.to_refuse.load(SeqCst);
    let reply = if refused { reply::refusal() } else { reply::answer(&request) };
    stream.write_all(reply.as_bytes())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn call(provider: &Provider, request: &str) -> String {
        let mut stream = TcpStream::connect(provider.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        io::read_to_string(stream).unwrap()
    }

    #[test]
    fn it_refuses_the_first_calls_then_answers_and_an_idle_connection_is_no_call() {
        let provider = Provider::start(&Secret::random()).unwrap();
        provider.refuse_first(2);
        let _idle = TcpStream::connect(provider.address).unwrap();
        let statuses =
            [(); 3].map(|()| call(&provider, "GET / HTTP/1.1\r\n\r\n")[9..12].to_owned());
        assert_eq!(statuses, ["429", "429", "200"]);
        assert_eq!(provider.calls(), Calls { received: 3, refused: 2, leaked: false });
        assert!(provider.url().starts_with("http://127.0.0.1:"));
    }

    #[test]
    fn a_credential_split_over_chunks_is_seen() {
        let secret = Secret::random();
        let provider = Provider::start(&secret).unwrap();
        let (first, second) = secret.text.split_at(30);
        let head = "POST /v1/messages HTTP/1.1\r\ntransfer-encoding: Chunked\r\n\r\n";
        let body = format!("1e\r\n{first}\r\n{:x}\r\n{second}\r\n0\r\n\r\n", second.len());
        assert!(call(&provider, &format!("{head}{body}")).contains(r#""stop_reason":"end_turn""#));
        assert!(provider.calls().leaked);
    }

    #[test]
    fn a_client_that_waits_for_leave_to_send_gets_it_and_a_stream_if_it_asks() {
        let provider = Provider::start(&Secret::random()).unwrap();
        let mut stream = TcpStream::connect(provider.address).unwrap();
        let head = "POST /v1/chat/completions HTTP/1.1\r\nExpect: 100-continue\r\n";
        write!(stream, "{head}Content-Length: 15\r\n\r\n").unwrap();
        let mut leave = [0; 25];
        stream.read_exact(&mut leave).unwrap();
        assert_eq!(&leave, b"HTTP/1.1 100 Continue\r\n\r\n");
        stream.write_all(br#"{"stream":true}"#).unwrap();
        assert!(io::read_to_string(stream).unwrap().ends_with("data: [DONE]\n\n"));
    }
}
