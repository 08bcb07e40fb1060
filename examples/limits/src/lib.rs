pub fn fits(size: usize) -> bool {
    size <= 4096
}
