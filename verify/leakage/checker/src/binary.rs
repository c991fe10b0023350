//! The program under check: its memory image, its symbols and its instructions.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use elf::abi::{PT_LOAD, R_X86_64_RELATIVE, SHT_RELA, STT_FUNC, STT_OBJECT};
use elf::endian::LittleEndian;
use iced_x86::{Decoder, DecoderOptions, Instruction};

/// A position-independent executable, loaded at 0 so that addresses are those `objdump` shows.
pub struct Binary {
    pub path: PathBuf,
    pub image: Vec<u8>,
    /// Functions and statics. An imported function has a made-up address at the end of the image.
    pub symbols: Vec<Symbol>,
    /// Indices into `symbols`.
    functions: BTreeMap<u64, usize>,
}

pub struct Symbol {
    /// Demangled, without the hash.
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_function: bool,
}

impl Binary {
    pub fn load(path: &Path) -> Result<Self, Box<dyn Error>> {
        let bytes = std::fs::read(path)?;
        let file = elf::ElfBytes::<LittleEndian>::minimal_parse(&bytes)?;

        let mut image = Vec::new();
        let segments = file.segments().ok_or("no segments")?;
        for segment in segments.iter().filter(|segment| segment.p_type == PT_LOAD) {
            image.resize(segment.p_vaddr as usize, 0);
            image.extend(file.segment_data(&segment)?);
            image.resize((segment.p_vaddr + segment.p_memsz) as usize, 0);
        }

        let mut symbols = Vec::new();
        let (table, names) = file.symbol_table()?.ok_or("no symbol table")?;
        for symbol in table.iter().filter(|symbol| !symbol.is_undefined()) {
            if matches!(symbol.st_symtype(), STT_FUNC | STT_OBJECT) {
                let name = rustc_demangle::demangle(names.get(symbol.st_name as usize)?);
                symbols.push(Symbol {
                    name: format!("{name:#}"),
                    address: symbol.st_value,
                    size: symbol.st_size,
                    is_function: symbol.st_symtype() == STT_FUNC,
                });
            }
        }

        let (table, names) = file.dynamic_symbol_table()?.ok_or("no imports")?;
        let sections = file.section_headers().ok_or("no sections")?;
        for section in sections.iter().filter(|s| s.sh_type == SHT_RELA) {
            for relocation in file.section_data_as_relas(&section)? {
                let mut target = relocation.r_addend as u64;
                if relocation.r_type != R_X86_64_RELATIVE {
                    target = image.len() as u64;
                    image.push(0);
                    let name = table.get(relocation.r_sym as usize)?.st_name;
                    symbols.push(Symbol {
                        name: names.get(name as usize)?.into(),
                        address: target,
                        size: 0,
                        is_function: true,
                    });
                }
                image[relocation.r_offset as usize..][..8].copy_from_slice(&target.to_le_bytes());
            }
        }

        let functions = (symbols.iter().enumerate())
            .filter(|(_, symbol)| symbol.is_function)
            .map(|(index, symbol)| (symbol.address, index))
            .collect();
        Ok(Self {
            path: path.into(),
            image,
            symbols,
            functions,
        })
    }

    /// The function that holds `address`, if any starts at or before it.
    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        let (_, &index) = self.functions.range(..=address).next_back()?;
        Some(&self.symbols[index])
    }

    /// Every function, once even if it has several names.
    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        self.functions.values().map(|&index| &self.symbols[index])
    }

    /// Where both checkers start a case.
    pub fn entry(&self) -> u64 {
        let symbol = self.symbols.iter().find(|s| s.name == "leakage_case");
        symbol.expect("this is not the subject program").address
    }

    /// Names an address for a report.
    pub fn describe(&self, address: u64) -> String {
        let name = self.function_at(address).map_or("?", |f| &f.name);
        format!("{address:#x} in {name}")
    }

    /// The instructions from `address` on.
    pub fn decode(&self, address: u64) -> impl Iterator<Item = Instruction> {
        let code = &self.image[address as usize..];
        Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter()
    }

    pub fn instructions(&self, function: &Symbol) -> impl Iterator<Item = Instruction> {
        let end = function.address + function.size;
        (self.decode(function.address)).take_while(move |instruction| instruction.ip() < end)
    }
}
