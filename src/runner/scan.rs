//! Small pieces of parsing that the runners share. No regexes: compiling them would cost more than
//! a short suite does.

/// Stands for the part of a test's name that changes from run to run.
pub const VARIES: &str = "<varies>";

/// The number that `text` starts with, and the rest.
pub fn number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok().filter(|&n| n <= u64::from(u32::MAX))?, &text[digits..]))
}

/// How far a line is indented, and the rest.
pub fn indented(line: &str) -> (usize, &str) {
    let rest = line.trim_start_matches(' ');
    (line.len() - rest.len(), rest)
}

/// The title of a numbered item such as `  3) title`.
pub fn numbered(line: &str) -> Option<&str> {
    number(indented(line).1)?.1.strip_prefix(") ")
}

/// The items of a summary such as `2 passed, 1 failed`, each as its count and its label.
pub fn counts(summary: &str) -> impl Iterator<Item = (u64, &str)> {
    let items = summary.split([',', ';', '|', '(', ')']);
    items.filter_map(|item| number(item.trim())).map(|(count, label)| (count, label.trim()))
}

/// The sum of a summary's counts whose label starts with one of `labels`.
pub fn count(summary: &str, labels: &[&str]) -> u64 {
    let wanted = counts(summary).filter(|(_, label)| labels.iter().any(|l| label.starts_with(l)));
    wanted.map(|(count, _)| count).sum()
}

/// How many of a runner's progress `marks` a line starts with. What a test prints may follow them.
pub fn leading(line: &str, marks: &str) -> u64 {
    line.chars().take_while(|&c| marks.contains(c)).count() as u64
}

/// `text` without a closing time such as ` (12 ms)` or ` (0.5s)`, if it has one.
pub fn without_time(text: &str) -> Option<&str> {
    let (rest, time) = text.strip_suffix(')')?.rsplit_once(" (")?;
    let unit = number(time)?.1.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(unit.trim_start(), "ms" | "s").then_some(rest)
}

/// A pattern that matches exactly `text` in the regex dialects of the runners.
pub fn literal(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if r"\^$.|?*+()[]{}".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern.replace(VARIES, ".*")
}

/// A pattern that matches these whole texts and no other.
pub fn any_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("^({})$", texts.into_iter().map(literal).collect::<Vec<_>>().join("|"))
}

/// The start of a line, short enough to keep.
pub fn clipped(line: &str) -> String {
    let line = line.trim();
    line[..line.floor_char_boundary(300)].to_owned()
}

/// A failure's message, whole unless it is longer than 4 KiB.
pub fn whole(message: &str) -> String {
    let message = message.trim();
    message[..message.floor_char_boundary(4096)].to_owned()
}
