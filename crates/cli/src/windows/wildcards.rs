//! `*` and `?` in lists of files, which Windows' shells leave to the program.
//!
//! No name can hold either, so quotes need not be looked at. The system's own matching would try short
//! names too, by which `*.swr` means `a.swr-old`.

use std::io;
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::failure::{Failure, Result};

/// Replaces each path whose last part is a pattern with the files that match, in order.
pub fn expand(paths: &mut Vec<PathBuf>) -> Result<()> {
    for path in std::mem::take(paths) {
        match path.file_name().and_then(|name| name.to_str()) {
            Some(pattern) if pattern.contains(['*', '?']) => {
                let found = matches(path.parent().unwrap_or(&path), pattern);
                paths.extend(found.map_err(|error| Failure::about(path.display(), error))?);
            }
            _ => paths.push(path),
        }
    }
    Ok(())
}

fn matches(directory: &Path, pattern: &str) -> io::Result<Vec<PathBuf>> {
    let is_bare = directory.as_os_str().is_empty();
    let listed = if is_bare { Path::new(".") } else { directory };
    if (listed.iter().skip(listed.has_root().into()))
        .any(|it| it.to_string_lossy().contains(['*', '?']))
    {
        return Err(io::Error::other(
            "only the last part of a path may have wildcards",
        ));
    }
    let (matcher, mut found) = (WildMatch::new_case_insensitive(pattern), Vec::new());
    for entry in listed.read_dir()? {
        let name = entry?.file_name();
        let text = name.to_string_lossy();
        // Our own unfinished files start with a dot.
        let is_hidden = text.starts_with('.') && !pattern.starts_with('.');
        // A bare `-` would be standard input.
        let path = if text == "-" { listed } else { directory }.join(&name);
        if !is_hidden && matcher.matches(&text) && !path.is_dir() {
            found.push(path);
        }
    }
    found.sort();
    match found.is_empty() {
        true => Err(io::Error::new(io::ErrorKind::NotFound, "no file matches")),
        false => Ok(found),
    }
}
