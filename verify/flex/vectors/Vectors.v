(** What it means for Spec.v to pass a test vector. generate.py lists the vectors, in generated/T0.v. *)
From Coq Require Import Ascii.
From mathcomp Require Import all_ssreflect.
(* The last import wins, so no name from the two permutations can stand in for one of the specification's. *)
From Flex Require Import Simpira Sparkle Bytes Spec Security.

Definition real (is_sparkle : bool) : permutation := if is_sparkle then sparkle512 else simpira512.

(** So T1 applies to the permutations that Flex uses. *)
Theorem real_lawful b : lawful (real b).
Proof. by case: b; [apply: sparkle_lawful | apply: simpira_lawful]. Qed.

(** Bytes in rows of eight, which Coq reads much faster than a string. *)
Inductive literal :=
| Row (a b c d e f g h : Byte.byte) (others : literal)
| Last (row : seq Byte.byte).
Fixpoint unrolled (x : literal) : seq Byte.byte :=
  match x with Row a b c d e f g h x' => [:: a, b, c, d, e, f, g, h & unrolled x'] | Last row => row end.
Definition read (x : literal) : bytes := map ascii_of_byte (unrolled x).

Record vector := Vector {
  v_config : config; v_key : bytes; v_setup : bytes; v_nonce : bytes; v_ad : bytes;
  v_message : option bytes; (* None: the ciphertext is invalid *)
  v_ciphertext : bytes }.

(** A valid vector is sealed and opened. An invalid one is rejected, and not for its configuration or its key. *)
Definition passes (v : vector) : bool :=
  let: Vector c key setup_ad N A message C := v in
  [&& valid c, 16 <= size key,
      open real c key setup_ad (if hidden c == 0 then N else [::]) A C == message
    & if message is Some M then seal real c key setup_ad N A M == Some C else true].

(** Every mode occurs with each permutation, with a visible and a hidden nonce, valid and invalid. Some valid vector
    has a short tag, and the setup data of one and the associated data of one take the tree. *)
Definition covers (vs : seq vector) : bool :=
  let kind v := (take 1 (encode (v_config v)), hidden (v_config v) == 0, isSome (v_message v)) in
  let sealed := [seq v <- vs | isSome (v_message v)] in
  [&& size (undup (map kind vs)) == 3 * 2 * 2 * 2,
      has (fun v => ~~ robust (v_config v) && (stretch (v_config v) < 32)) sealed,
      has (fun v => 1024 < size (encode (v_config v) ++ v_setup v)) sealed
    & has (fun v => 1024 < size (v_ad v)) sealed].

(** The statement of T0. *)
Definition conforms (vs : seq vector) : Prop := all passes vs /\ covers vs.

Lemma passes_nil : all passes [::]. Proof. by []. Qed.
Lemma passes_cons {v vs} : passes v -> all passes vs -> all passes (v :: vs).
Proof. by move=> first others; apply/andP. Qed.

(** A vector of one permutation, (sparkle, input, output), holds in both directions. *)
Definition permutes (v : bool * bytes * bytes) : bool :=
  let: (b, x, y) := v in (forward (real b) (fit 64 x) == y :> bytes) && (backward (real b) (fit 64 y) == x :> bytes).
Definition both_permute (vs : seq (bool * bytes * bytes)) : bool :=
  all permutes vs && (size (undup [seq v.1.1 | v <- vs]) == 2).
