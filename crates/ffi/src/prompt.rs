//! What age plugins say to the user and ask of them.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::{io, ptr};

use sealwright::Prompts;
use sealwright::file::{Decryptor, Encryptor};
use zeroize::Zeroize;

use crate::answer::{User, collect, for_library};
use crate::call::handle;
use crate::callback::present;
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::memory;
use crate::settings::Settings;
use crate::status::{Result, guard, sealwright_status};

/// A prompt that only tells the user something, such as to touch a token. Return 0.
pub const SEALWRIGHT_PROMPT_MESSAGE: u32 = 1;
/// A prompt for text. Write it as UTF-8, with no line end or NUL, and return its length.
pub const SEALWRIGHT_PROMPT_TEXT: u32 = 2;
/// The same for a secret, such as a PIN, which must not be echoed.
pub const SEALWRIGHT_PROMPT_SECRET: u32 = 3;
/// A prompt for a choice. Return 1 for `yes` or 0 for `no`.
pub const SEALWRIGHT_PROMPT_CONFIRM: u32 = 4;

const ROOM: usize = 4 << 10;

/// What a plugin says or asks. The strings are UTF-8 with no control code but the line feed.
#[repr(C)]
pub struct sealwright_prompt {
    /// A SEALWRIGHT_PROMPT_ value.
    pub kind: u32,
    /// The plugin's program, such as "age-plugin-yubikey".
    pub plugin: *const c_char,
    /// The message or the question.
    pub text: *const c_char,
    /// What to call agreement. It is null unless the prompt is a choice.
    pub yes: *const c_char,
    /// What to call refusal. It may be null in a choice too.
    pub no: *const c_char,
}

/// Puts a plugin's prompt to the user. Returns what its kind says, or a negated errno value. After
/// -EINTR it is called again. -ENOTTY says that nobody can answer, and leaves the rest to the plugin.
/// Any other error ends the plugin, and -ECANCELED also ends the call at once.
///
/// `answer_capacity` is 4 KiB. `prompt`, its strings and `answer` belong to the library and last
/// until the callback returns. The library wipes `answer`.
pub type sealwright_prompt_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        prompt: *const sealwright_prompt,
        answer: *mut u8,
        answer_capacity: usize,
    ) -> isize,
>;

struct Callback {
    prompt: unsafe extern "C" fn(*mut c_void, *const sealwright_prompt, *mut u8, usize) -> isize,
    user: User,
}

impl Callback {
    /// As many bytes as the callback returned, or `None` if nobody can answer.
    fn run(
        &self,
        kind: u32,
        (plugin, text): (&str, &str),
        (yes, no): (Option<&str>, Option<&str>),
    ) -> io::Result<Option<Vec<u8>>> {
        let (plugin, text) = (CString::new(plugin)?, CString::new(text)?);
        let yes = yes.map(CString::new).transpose()?;
        let no = no.map(CString::new).transpose()?;
        let prompt = sealwright_prompt {
            kind,
            plugin: plugin.as_ptr(),
            text: text.as_ptr(),
            yes: yes.as_ref().map_or(ptr::null(), |yes| yes.as_ptr()),
            no: no.as_ref().map_or(ptr::null(), |no| no.as_ptr()),
        };
        // SAFETY: the header's rules keep the callback and `user` valid while the handle is used.
        // The strings outlive the call, and the length is the buffer's.
        let ask = |answer: &mut [u8]| unsafe {
            (self.prompt)(self.user.0, &prompt, answer.as_mut_ptr(), answer.len())
        };
        match collect(ROOM, ask) {
            Err(error) if error.raw_os_error() == Some(libc::ENOTTY) => Ok(None),
            answer => answer.map(Some).map_err(for_library),
        }
    }
}

impl Prompts for Callback {
    fn show(&self, plugin: &str, message: &str) -> sealwright::Result<()> {
        self.run(SEALWRIGHT_PROMPT_MESSAGE, (plugin, message), (None, None))?
            .zeroize();
        Ok(())
    }

    fn ask(
        &self,
        plugin: &str,
        question: &str,
        secret: bool,
    ) -> sealwright::Result<Option<String>> {
        let kind = if secret {
            SEALWRIGHT_PROMPT_SECRET
        } else {
            SEALWRIGHT_PROMPT_TEXT
        };
        let answer = self.run(kind, (plugin, question), (None, None))?;
        answer.map(String::from_utf8).transpose().map_err(|error| {
            error.into_bytes().zeroize();
            io::Error::other("a callback's answer is not UTF-8").into()
        })
    }

    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> sealwright::Result<Option<bool>> {
        let mut answer = self.run(
            SEALWRIGHT_PROMPT_CONFIRM,
            (plugin, question),
            (Some(yes), no),
        )?;
        let returned = answer.as_ref().map(Vec::len);
        answer.zeroize();
        if returned > Some(1) {
            return Err(
                io::Error::other("a callback answered a choice with neither 0 nor 1").into(),
            );
        }
        Ok(returned.map(|returned| returned == 1))
    }
}

fn set<T: Default>(
    settings: &mut Settings<T>,
    (prompt, user): (sealwright_prompt_fn, *mut c_void),
    set: fn(T, Arc<dyn Prompts>) -> T,
) -> Result {
    let (prompt, user) = (present(prompt)?, User(user));
    memory::require(size_of::<Callback>())?;
    settings.set(|builder| set(builder, Arc::new(Callback { prompt, user })))
}

/// Sets the callback for the prompts of recipients' plugins, in place of any earlier one. Without
/// one, a plugin is told that nobody can answer. `user` goes to it, and may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_prompt(
    encryptor: Option<&mut sealwright_encryptor>,
    prompt: sealwright_prompt_fn,
    user: *mut c_void,
) -> sealwright_status {
    guard(|| {
        set(
            &mut handle(encryptor)?.0,
            (prompt, user),
            Encryptor::prompts,
        )
    })
}

/// As `sealwright_encryptor_set_prompt`, for the plugins of identities.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_set_prompt(
    decryptor: Option<&mut sealwright_decryptor>,
    prompt: sealwright_prompt_fn,
    user: *mut c_void,
) -> sealwright_status {
    guard(|| {
        set(
            &mut handle(decryptor)?.0,
            (prompt, user),
            Decryptor::prompts,
        )
    })
}
