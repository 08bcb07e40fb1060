//! Finds the logs, scripts and other files that a page cites.

use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};
use regex::Regex;

/// A path with one of these endings is a log or a script, wherever it is written.
const EVIDENCE: [&str; 14] = [
    "log", "jsonl", "gz", "out", "patch", "diff", "sh", "bash", "py", "rb", "pl", "exs", "js",
    "mjs",
];
/// A path through one of these folders is also a log or a script.
const FOLDERS: [&str; 3] = ["logs", "probes", "scripts"];
const SHELLS: [&str; 5] = ["sh", "bash", "shell", "zsh", "console"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Citation {
    /// The citation's byte offset in the page.
    pub offset: usize,
    pub path: String,
    /// A link is resolved only relative to its page, as a browser would resolve it.
    pub is_link: bool,
}

/// Every link to a file, and every log or script in the text, in code spans and in commands.
/// Pasted output and comments cite nothing.
pub fn citations(page: &str) -> Vec<Citation> {
    let mut found = Vec::new();
    let (mut language, mut in_link) = (None, false);
    let events = Parser::new_ext(page, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
    for (event, range) in TextMergeWithOffset::new(events.into_offset_iter()) {
        let mut cite = |path, offset, is_link| found.push(Citation { offset, path, is_link });
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                in_link = true;
                linked_path(&dest_url).into_iter().for_each(|path| cite(path, range.start, true));
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                for (at, path) in html_links(&page[range.clone()]) {
                    cite(path, range.start + at, true);
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => language = Some(info),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => language = Some("".into()),
            Event::End(TagEnd::CodeBlock) => language = None,
            Event::Code(code) if !in_link => {
                paths(&code, true).for_each(|path| cite(path, range.start, false));
            }
            Event::Text(text) if !in_link => {
                let prompts = text.lines().any(|line| line.starts_with("$ "));
                let mut offset = range.start;
                for line in text.split_inclusive('\n') {
                    let command = |language: &str| {
                        if prompts { line.starts_with("$ ") } else { SHELLS.contains(&language) }
                    };
                    if language.as_deref().is_none_or(command) {
                        paths(line, language.is_some()).for_each(|path| cite(path, offset, false));
                    }
                    offset += line.len();
                }
            }
            _ => {}
        }
    }
    found
}

/// The files of `<a href>` and `<img src>` outside comments, with their offsets.
fn html_links(html: &str) -> impl Iterator<Item = (usize, String)> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?is)<!--.*?-->|<(?:a|img)\b[^>]*?\s(?:href|src)=(?:"([^"]*)"|'([^']*)')"#)
            .expect("a fixed pattern")
    });
    let urls = LINK.captures_iter(html).filter_map(|found| found.get(1).or(found.get(2)));
    urls.filter_map(|url| Some((url.start(), linked_path(url.as_str())?)))
}

/// The file that a link leads to, unless it leads to the web or within the page.
fn linked_path(url: &str) -> Option<String> {
    let url = match url.split_once(':') {
        Some(("file", _)) => url,
        Some((scheme, _)) if scheme.len() > 1 && !scheme.contains(['/', '.']) => return None,
        _ => url,
    };
    let is_mail = url.contains('@') && !url.contains('/');
    let path = url.split(['#', '?']).next().filter(|path| !path.is_empty())?;
    (!is_mail && !path.starts_with("//")).then(|| unescaped(path))
}

/// Undoes `%20` and its like.
fn unescaped(path: &str) -> String {
    let mut parts = path.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The words that name a log or a script. The test is stricter in prose than in code, or `Node.js`
/// and `logs/metrics` would be taken for files.
fn paths(text: &str, is_code: bool) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`()[],;=|“”‘’".contains(c));
    words.filter(|word| !word.contains("://")).filter_map(move |word| {
        // What follows a colon is a line number or a test's name.
        let path = word.split([':', '#']).next()?.trim_end_matches(['.', '!', '?']);
        let path = path.trim_start_matches(['>', '<']);
        if path.contains(['*', '?', '<', '>', '{', '$', '…']) || path.contains("...") {
            return None;
        }
        let extension = Path::new(path).extension().and_then(|extension| extension.to_str());
        let extension = extension.unwrap_or_default().to_lowercase();
        let by_ending = EVIDENCE.contains(&extension.as_str())
            && (path.contains('/') || extension != "js" && (is_code || extension == "log"))
            && !path.starts_with("console.");
        let folders = Path::new(path).parent().into_iter().flatten();
        let by_folder =
            folders.into_iter().any(|folder| FOLDERS.iter().any(|name| folder == *name))
                && (is_code || path.contains(|c: char| c == '.' || c.is_ascii_digit()));
        (by_ending || by_folder).then(|| path.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cited(page: &str) -> Vec<String> {
        citations(page).into_iter().map(|citation| citation.path).collect()
    }

    #[test]
    fn links_logs_and_scripts_are_citations() {
        let page = "See [the `x.log`](logs/a%20b.txt#L3), ![plot][p] and /tmp/my_run_1.log.\n\n\
            | `sh probe.sh >logs/2` | tests/test_a.py::test_b |\n|-|-|\n\n[p]: ../plot.png\n\n\
            ```console\n$ python3 scripts/tally\n  File /usr/lib/os.py\n```\n\n\
            ```sh\ntruekill report logs/20260131-093000-rate\n```\n";
        let expected = [
            "logs/a b.txt",
            "../plot.png",
            "/tmp/my_run_1.log",
            "probe.sh",
            "logs/2",
            "tests/test_a.py",
            "scripts/tally",
            "logs/20260131-093000-rate",
        ];
        assert_eq!(cited(page), expected);
    }

    #[test]
    fn links_in_html_are_citations_unless_commented_out() {
        let page = "See <a href=\"logs/a.log\">it</a>.\n\n<img width=9\n src='plot.png'>\n\n\
            <!--\n<a href=\"old.log\">\n-->\n\n<a href=\"https://example.invalid/a\">web</a>\n";
        assert_eq!(cited(page), ["logs/a.log", "plot.png"]);
    }

    #[test]
    fn prose_patterns_output_and_the_web_are_not() {
        let page = "Node.js keeps logs/metrics and/or `logs/*.gz`, `logs/<run>`, `logs/`, \
            `console.log`. [Up](#top), <a@example.invalid>, [web](https://example.invalid/a.sh), \
            https://example.invalid/b.sh\n\n<!-- logs/old.log -->\n\n```\nat /usr/lib/os.py\n```\n";
        assert_eq!(cited(page), [""; 0]);
    }
}
