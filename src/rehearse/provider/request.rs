//! Reads one HTTP/1.1 request.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

const LONGEST_HEAD: u64 = 256 << 10;
const KEPT_OF_A_BODY: usize = 16 << 20;

pub struct Request {
    pub path: String,
    pub body: Vec<u8>,
}

/// `see` gets the head and the whole body, without the framing of chunks.
pub fn read(mut stream: &TcpStream, see: &mut dyn FnMut(&[u8])) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let head = until_blank_line(&mut reader, see)?;
    let mut headers = [httparse::EMPTY_HEADER; 256];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let header = |name: &str| {
        let found = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map_or(String::new(), |found| String::from_utf8_lossy(found.value).to_lowercase())
    };
    if header("expect") == "100-continue" {
        stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }

    let mut body = Vec::new();
    let mut keep = |bytes: &[u8]| {
        see(bytes);
        if body.len() < KEPT_OF_A_BODY {
            body.extend(bytes);
        }
    };
    if header("transfer-encoding").contains("chunked") {
        while let size @ 1.. = chunk_size(&mut reader)? {
            pass_on(&mut reader, size, &mut keep)?;
            line(&mut reader)?;
        }
        until_blank_line(&mut reader, see)?;
    } else {
        pass_on(&mut reader, header("content-length").trim().parse().unwrap_or(0), &mut keep)?;
    }
    Ok(Request { path: parsed.path.unwrap_or_default().to_owned(), body })
}

fn line(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match reader.take(LONGEST_HEAD).read_until(b'\n', &mut line)? {
        0 => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}

fn until_blank_line(reader: &mut impl BufRead, see: &mut dyn FnMut(&[u8])) -> io::Result<Vec<u8>> {
    let (mut reader, mut lines) = (reader.take(LONGEST_HEAD), Vec::new());
    loop {
        let line = line(&mut reader)?;
        see(&line);
        lines.extend(&line);
        if line.trim_ascii().is_empty() {
            return Ok(lines);
        }
    }
}

fn chunk_size(reader: &mut impl BufRead) -> io::Result<u64> {
    match httparse::parse_chunk_size(&line(reader)?) {
        Ok(httparse::Status::Complete((_, size))) => Ok(size),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

fn pass_on(reader: &mut impl BufRead, size: u64, to: &mut dyn FnMut(&[u8])) -> io::Result<()> {
    let mut reader = reader.take(size);
    while reader.limit() > 0 {
        let bytes = reader.fill_buf()?;
        let size = bytes.len();
        if size == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        to(bytes);
        reader.consume(size);
    }
    Ok(())
}
