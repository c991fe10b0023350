//! Runs the Rust examples of the README and the manual as documentation tests. The published crates
//! cannot, since these pages lie outside their packages.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    channels = "docs/channels.md",
    copa = "docs/copa.md",
    files = "docs/files.md",
    flex = "docs/flex.md",
    mee_cbc = "docs/mee-cbc.md",
    records = "docs/records.md",
    riv = "docs/riv.md",
}
