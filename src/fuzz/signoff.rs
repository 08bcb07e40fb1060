//! The file of a sign-off.

use super::with_crlf;
use crate::model::text_file::decode;
use crate::slice::Record;

pub fn check(input: &[u8]) {
    let Ok(record) = Record::parse(input) else { return };
    let written = record.to_string();
    assert_eq!(Record::parse(written.as_bytes()).unwrap(), record);
    assert_eq!(Record::parse(&with_crlf(&decode(input))).unwrap(), record);
    assert!(!record.file_name().contains(['/', '\0']));
}
