//! Telling the user what did not carry over when a file was replaced.

use std::fs::Metadata;
use std::path::Path;

use crate::failure::note;

/// A file's attributes before it is replaced.
pub struct Before<'a> {
    path: &'a Path,
    metadata: Option<Metadata>,
    attributes: Vec<Vec<u8>>,
    #[cfg(windows)]
    links: u64,
    /// What another hard link is left with.
    contents: &'static str,
}

impl<'a> Before<'a> {
    pub fn of(path: &'a Path) -> Self {
        Self {
            path,
            metadata: path.metadata().ok(),
            attributes: attribute_names(path),
            #[cfg(windows)]
            links: (std::fs::File::open(path).and_then(winapi_util::file::information))
                .map_or(1, |it| it.number_of_links()),
            contents: "the old version",
        }
    }

    /// Says what the old version holds, where that is a danger.
    pub fn holding(self, contents: &'static str) -> Self {
        Self { contents, ..self }
    }

    /// Call once the file has been replaced.
    pub fn report(self, with_time: bool) {
        let (Some(old), Ok(new)) = (self.metadata, self.path.metadata()) else {
            return;
        };
        let name = self.path.display();
        let kept = attribute_names(self.path);
        let all_kept = self.attributes.iter().all(|it| kept.contains(it));
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let changes = [
            #[cfg(unix)]
            ("owner", old.uid() != new.uid()),
            #[cfg(unix)]
            ("group", old.gid() != new.gid()),
            #[cfg(unix)]
            ("permissions", old.permissions() != new.permissions()),
            // There `Permissions` holds every attribute, and "archive" is meant to change.
            #[cfg(windows)]
            (
                "permissions",
                old.permissions().readonly() != new.permissions().readonly(),
            ),
            (
                "time",
                with_time && old.modified().ok() != new.modified().ok(),
            ),
            ("extended attributes", !all_kept),
        ];
        let lost: Vec<_> = changes.iter().filter(|it| it.1).map(|it| it.0).collect();
        if !lost.is_empty() {
            let lost = lost.join(", ");
            note(format_args!("Warning: {name} could not keep its {lost}."));
        }
        #[cfg(unix)]
        let links = old.nlink();
        #[cfg(windows)]
        let links = self.links;
        if links > 1 {
            note(format_args!(
                "Warning: the other hard links to {name} still hold {}.",
                self.contents
            ));
        }
    }
}

fn attribute_names(_path: &Path) -> Vec<Vec<u8>> {
    #[cfg(target_os = "linux")]
    {
        // No list is longer.
        let mut names = vec![0; 1 << 16];
        let len = rustix::fs::listxattr(_path, &mut names[..]).unwrap_or(0);
        let names = names[..len].split_inclusive(|&byte| byte == 0);
        names.map(Vec::from).collect()
    }
    #[cfg(not(target_os = "linux"))]
    Vec::new()
}
