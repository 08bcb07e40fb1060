#[test]
fn a_small_file_fits() {
    assert!(limits::fits(10));
}

#[test]
fn one_byte_over_is_refused() {
    assert!(!limits::fits(4097));
}
