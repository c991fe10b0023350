(** Sparkle-512 with 12 steps, as in docs/spec/permutations.md. Each line of a step can be undone, so it is lawful. *)
From Coq Require Import Ascii NArith.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Strings Rounds.
Set Implicit Arguments.
Unset Strict Implicit.

(** * Words of 32 bits, the lowest first *)

Notation word := (32.-tuple bool).

Fixpoint xor_bits (x y : bitseq) : bitseq :=
  if x is a :: x' then if y is b :: y' then (if b then if a then false else true else a) :: xor_bits x' y'
  else x else x.
(** x + y + carry, or x - y - carry. Where the bit of y equals the carry, both stay as they are. *)
Fixpoint add_bits (minus carry : bool) (x y : bitseq) : bitseq :=
  if x is a :: x' then if y is b :: y' then
    if xorb b carry then ~~ a :: add_bits minus (xorb minus a) x' y' else a :: add_bits minus carry x' y'
  else x else x.

Fact xor_size (x y : word) : size (xor_bits x y) == 32.
Proof. by rewrite -[X in _ == X](size_tuple x); elim: (tval x) (tval y) => [|a s IH] [|b t] //; apply: IH. Qed.
Fact add_size minus (x y : word) : size (add_bits minus false x y) == 32.
Proof.
rewrite -[X in _ == X](size_tuple x); elim: (tval x) (tval y) false => [|a s IH] [|b t] c //=.
by case: ifP => _; apply: IH.
Qed.
Definition xor_word (x y : word) : word := Tuple (xor_size x y).
Definition add_word (minus : bool) (x y : word) : word := Tuple (add_size minus x y).
Definition ror (x : word) (n : nat) : word := [tuple of rot n x].
Local Infix "^" := xor_word.

Lemma xor_wordK x y : (x ^ y) ^ y = x.
Proof. by apply: val_inj => /=; elim: (tval x) (tval y) => [|a s IH] [|b t] //=; rewrite IH; case: a b => -[]. Qed.
Lemma add_wordK x y : add_word true (add_word false x y) y = x.
Proof.
apply: val_inj => /=; elim: (tval x) (tval y) {1 3}false => [|a s IH] [|b t] c //.
by case: a b c => -[] [] /=; rewrite IH.
Qed.

Fact first_size (x : bitseq) : size (take 32 (x ++ nseq 32 false)) == 32.
Proof. by rewrite size_takel // size_cat leq_addl. Qed.
Definition first_word (x : bitseq) : word := Tuple (first_size x).

Fixpoint to_bits (x : bytes) : bitseq :=
  if x is Ascii a b c d e f g h :: x' then [:: a, b, c, d, e, f, g, h & to_bits x'] else [::].
Fixpoint to_bytes (x : bitseq) : bytes :=
  if x is [:: a, b, c, d, e, f, g, h & x'] then Ascii a b c d e f g h :: to_bytes x' else [::].
Definition word_of (v : N) : word := first_word (to_bits (of_int 4 v)).

(** * A step, on the eight branches (x, y) *)

Notation branch := (word * word)%type.
Definition load (x : 8.-tuple byte) : branch := (first_word (to_bits x), first_word (drop 32 (to_bits x))).
Definition store (b : branch) : 8.-tuple byte := fit 8 (to_bytes (b.1 ++ b.2)).

Definition constants : seq word :=
  map word_of [:: 0xB7E15162; 0xBF715880; 0x38B4DA56; 0x324E7738; 0xBB1185EB; 0x4F7C7B57; 0xCFBFA1C8; 0xC2B3293D]%num.

Definition inject (s : nat) (bs : seq branch) : seq branch :=
  if bs is [:: (x0, y0), (x1, y1) & others] then
    [:: (x0, y0 ^ nth (word_of 0) constants (s %% 8)), (x1, y1 ^ word_of (N.of_nat s)) & others]
  else bs.

Definition rotations := [:: (31, 24); (17, 17); (0, 31); (24, 16)].
Definition alzette (c : word) (b : branch) : branch :=
  foldl (fun '(x, y) r => let x := add_word false x (ror y r.1) in (x ^ c, y ^ ror x r.2)) b rotations.
Definition unalzette (c : word) (b : branch) : branch :=
  foldr (fun r '(x, y) => let x := x ^ c in let y := y ^ ror x r.2 in (add_word true x (ror y r.1), y)) b rotations.
Fixpoint each (f : word -> branch -> branch) (cs : seq word) (bs : seq branch) : seq branch :=
  if cs is c :: cs' then if bs is b :: bs' then f c b :: each f cs' bs' else bs else bs.

Definition ell (v : word) : word := ror (v ^ first_word (nseq 16 false ++ v)) 16.
(** Adds to a branch of the right half the branch l of the left half, and (ty, tx). *)
Definition feed (l0 l1 l2 l3 : branch) : branch -> branch -> branch :=
  let tx := ell ((l0.1 ^ l1.1) ^ (l2.1 ^ l3.1)) in
  let ty := ell ((l0.2 ^ l1.2) ^ (l2.2 ^ l3.2)) in
  fun l r => (r.1 ^ (l.1 ^ ty), r.2 ^ (l.2 ^ tx)).
Definition linear (bs : seq branch) : seq branch :=
  if bs is [:: l0; l1; l2; l3; r0; r1; r2; r3] then
    let f := feed l0 l1 l2 l3 in [:: f l1 r1; f l2 r2; f l3 r3; f l0 r0; l0; l1; l2; l3]
  else bs.
Definition unlinear (bs : seq branch) : seq branch :=
  if bs is [:: r1; r2; r3; r0; l0; l1; l2; l3] then
    let f := feed l0 l1 l2 l3 in [:: l0; l1; l2; l3; f l0 r0; f l1 r1; f l2 r2; f l3 r3]
  else bs.

Definition sparkle512 : permutation :=
  of_rounds load store (fun s bs => linear (each alzette constants (inject s bs)))
                       (fun s bs => inject s (each unalzette constants (unlinear bs))) 12.

(** * It is lawful *)

Lemma loadK : cancel load store.
Proof. by case=> x; do 8![case: x => [|[????????] x] //]; case: x => // ?; apply: val_inj. Qed.
(** There are as many branches as strings of eight bytes. *)
Lemma storeK : cancel store load.
Proof.
apply: (inj_can_sym loadK); apply: bij_inj; apply: bij_can_bij loadK; apply: inj_card_bij (can_inj loadK) _.
by rewrite card_bytes card_prod card_tuple card_bool -expnD; apply: eq_leq; congr expn.
Qed.

Lemma injectK s : involutive (inject s).
Proof. by case=> [|[x0 y0] [|[x1 y1] bs]] //; rewrite /inject !xor_wordK. Qed.
Lemma alzetteK c : cancel (alzette c) (unalzette c).
Proof. by rewrite /alzette /unalzette; elim: rotations => [|r rs IH] [x y] //=; rewrite IH !xor_wordK add_wordK. Qed.
Lemma eachK cs : cancel (each alzette cs) (each unalzette cs).
Proof. by elim: cs => [|c cs IH] [|b bs] //=; rewrite alzetteK IH. Qed.
Lemma linearK : cancel linear unlinear.
Proof.
have feedK l0 l1 l2 l3 l r : feed l0 l1 l2 l3 l (feed l0 l1 l2 l3 l r) = r.
  by case: r => x y; rewrite /feed /= !xor_wordK.
by move=> bs; do 9![case: bs => [|? bs] //]; rewrite /= !feedK.
Qed.

Theorem sparkle_lawful : lawful sparkle512.
Proof.
apply: (rounds_lawful _ _ loadK storeK) => // s bs; last by rewrite linearK eachK injectK.
have -> l : size (linear l) = size l by do 9![case: l => [|? l] //].
have -> cs l : size (each alzette cs l) = size l by elim: cs l => [|c cs IH] [|b l] //=; rewrite IH.
by case: bs => [|[??] [|[??] ?]].
Qed.
