//! Finds intrinsics that stayed out of line. Such code is correct and many times slower.

use std::collections::BTreeSet;

use iced_x86::Instruction;

use crate::binary::Binary;

/// Every function that calls a vector intrinsic or takes its address, with that intrinsic.
pub fn callers(binary: &Binary) -> BTreeSet<(&str, &str)> {
    let intrinsics: Vec<_> = (binary.symbols.iter())
        .filter(|symbol| symbol.name.contains("core_arch::") && symbol.name.contains("::_mm"))
        .collect();
    let mut found = BTreeSet::new();
    for function in binary.functions() {
        for instruction in binary.instructions(function) {
            let targets = targets(binary, &instruction);
            for intrinsic in intrinsics.iter().filter(|i| targets.contains(&i.address)) {
                found.insert((&function.name[..], &intrinsic.name[..]));
            }
        }
    }
    found
}

/// The address that an instruction names, and the pointer that is stored there.
fn targets(binary: &Binary, instruction: &Instruction) -> [u64; 2] {
    if !instruction.is_ip_rel_memory_operand() {
        return [instruction.near_branch_target(), 0];
    }
    let address = instruction.ip_rel_memory_address();
    let stored = (binary.image.get(address as usize..)).and_then(<[u8]>::first_chunk);
    [address, stored.copied().map_or(0, u64::from_le_bytes)]
}
