(** Every statement of Security.v, with nothing assumed. T0 is generated from the vectors; see vectors/. *)
From mathcomp Require Import all_ssreflect.
From Flex Require Import Security.
From Flex.proofs Require Correctness Paths Masks Switch IdealWorld Usage.
From Flex.proofs Require field.Factors sponge.SpongePrf names.NamesFromPaths programs.Programs.
From Flex.proofs Require commitment.Collision commitment.Commitment assembly.Cipher assembly.Encryption.
From Flex.proofs Require modes.Transcript wide.WideCipher wide.RobustEncryption robust.RobustCommitment.

Theorem T1_holds : T1.
Proof. exact Correctness.opening_undoes_sealing. Qed.

Theorem T2_holds : T2.
Proof. exact Paths.paths_distinct. Qed.

Theorem T3_holds : T3.
Proof. exact Factors.masks_distinct. Qed.

Theorem T4_holds : T4.
Proof. exact (Collision.collision_from_paths T2_holds). Qed.

Theorem T5_holds : T5.
Proof. exact (Commitment.commitment_from_collision T4_holds). Qed.

Theorem T6_holds : T6.
Proof. exact SpongePrf.sponge_prf. Qed.

Local Definition names := NamesFromPaths.names_from_paths T6_holds.
Local Definition masks := Masks.masks_from_field T3_holds.

Theorem T7_holds : T7.
Proof. exact (Cipher.tweakable_permutation names masks). Qed.

Theorem T8_and_T9_holds : T8_and_T9.
Proof.
exact (Encryption.authenticated_encryption names masks Switch.switch_step_holds Programs.programs_step_holds
         (IdealWorld.modes_from_transcripts Transcript.transcript_step_holds)).
Qed.

Theorem T8_holds : T8.
Proof. by apply: Encryption.fewer_modes T8_and_T9_holds => m /= ->. Qed.

Theorem T9_holds : T9.
Proof. by apply: Encryption.fewer_modes T8_and_T9_holds => m /= ->; rewrite orbT. Qed.

Theorem T10_holds : T10.
Proof. exact WideCipher.wide_cipher_secure. Qed.

Theorem T11_holds : T11.
Proof. exact RobustEncryption.robust_encryption_secure. Qed.

Theorem T12_holds : T12.
Proof. exact RobustCommitment.robust_commitment. Qed.

Theorem usage_limits_holds : usage_limits.
Proof. exact Usage.within_usage_limits. Qed.
