(** A program that repeats Init and Dec on an opening, as far as the tag, with queries to the permutation.

    It asks every call on the path of the tag and on the paths of its leaves, and stays within
    [opening_cost]. It also makes the calls of E, since the path ends in a check value that needs them. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Adversaries Framing Paths Chains.
Set Implicit Arguments.
Unset Strict Implicit.

Notation replay := (adversary pi_query bytes).

(** * The program *)

Section Program.
Variable b : bool.

Definition ask_pi (inverse : bool) (X : block) : replay block := Ask (b, inverse, X) (fun y => Done (fit 64 y)).
Fixpoint ask_path (st : state) (p : path) : replay state :=
  if p is step :: p then let* y := ask_pi false (input st step) in ask_path (halves y) p else Done st.
Definition ask_long (st : state) (x : bytes) (d : nat) : replay state :=
  let* ends := each (fun leaf => ask_path st (frame leaf LEAF)) (tree_leaves x) in
  ask_path st (frames (if size x <= 1024 then [:: (x, d)] else [:: (join (map out ends), ROOT); ([::], d)])).
Definition ask_expand (K1 : state) : replay block :=
  let* K2 := ask_path K1 (frame [:: byte_of 0] EXPAND) in
  let* K3 := ask_path K1 (frame [:: byte_of 1] EXPAND) in Done (fit 64 (out K2 ++ out K3)).

Variables (c : config) (L : block).
Definition ask_cipher inverse (R : half) i j (X : block) : replay block :=
  let mask := fit 64 (R ++ R) ⊕ times (factor i j) L in
  let* y := ask_pi inverse (X ⊕ mask) in Done (y ⊕ mask).
Let ask_E0 := ask_cipher false (blank 32).

Definition ask_pmac (X : bytes) : replay half :=
  let Xs := blocks 64 X in
  let* ys := each (fun i => ask_E0 i.+1 0 (nth (blank 64) Xs i)) (iota 0 (size Xs)) in
  let* y := ask_E0 (size Xs) 3 (pad 64 (rest 64 X)) in Done (fit 32 (xor_all ys ⊕ y)).
Definition ask_ctr (iv X : bytes) : replay bytes :=
  let* ys := each (fun i => ask_E0 0 1 (fit 64 (fit 32 iv ++ of_int 32 (N.of_nat i)))) (iota 0 ((size X + 63) %/ 64)) in
  Done (xor X (join ys)).

Definition hidden_frame (P : bytes) : path := if hidden c == 0 then [::] else frame (take (hidden c) P) NONCE.
Definition ask_body (ctx : state) (X : bytes) : replay bytes :=
  let Xs := blocks 64 X in
  let* P1 := ask_cipher true (out ctx) 1 0 (nth (blank 64) Xs 0) in
  let* next := ask_path ctx (hidden_frame P1) in
  let* Ps := each (fun i => ask_cipher true (out (if i == 0 then ctx else next)) i.+1 0 (nth (blank 64) Xs i))
                  (iota 0 (size Xs)) in
  let* y := ask_cipher false (out next) (size Xs) 1 (blank 64) in Done (join Ps ++ xor (rest 64 X) y).
Definition ask_check (P : bytes) : replay half :=
  let Ps := blocks 64 P in
  let S := fit 64 (fit 32 (xor_all Ps)) in
  let* y := if rest 64 P == [::] then ask_E0 (size Ps) 2 S else ask_E0 (size Ps) 3 (S ⊕ pad 64 (rest 64 P)) in
  Done (fit 32 y).

(** The steps from the context to the tag. *)
Definition tag_steps pi (ctx : state) (C : bytes) : path :=
  let n := size C - stretch c in
  if civ_steps c n then frame (pmac pi L (ctr pi L (drop n C) (take n C))) TAG
  else let P := och_body pi c L true ctx (take n C) in hidden_frame P ++ frame (och_check pi L P) TAG.
Definition ask_tag_steps (ctx : state) (C : bytes) : replay path :=
  let n := size C - stretch c in
  if civ_steps c n then let* P := ask_ctr (drop n C) (take n C) in let* X := ask_pmac P in Done (frame X TAG)
  else let* P := ask_body ctx (take n C) in let* X := ask_check P in Done (hidden_frame P ++ frame X TAG).
End Program.

Definition public_frame (x : opening) : path := if hidden (o_cfg x) == 0 then frame (o_nonce x) NONCE else [::].
Definition ask_opening (x : opening) (C : bytes) : replay unit :=
  let c := o_cfg x in let b := sparkle c in
  let* K := ask_path b start (frame (o_key x) INIT) in
  let* K1 := ask_long b K (encode c ++ o_setup x) INIT in
  let* L := ask_expand b K1 in
  let* st := ask_long b K1 (o_ad x) AD in
  let* ctx := ask_path b st (public_frame x) in
  let* p := ask_tag_steps b c L ctx C in
  let* tag := ask_path b ctx p in Done tt.

(** * What it does *)

Section Runs.
Variables (pis : perms) (qs : seq pi_query).

(** prog returns z within n queries, and [post] holds if qs has those queries. *)
Definition does Z (prog : replay Z) (z : Z) (n : nat) (post : bool) :=
  let xs := asked prog (pi_answer pis) in [/\ run prog (pi_answer pis) = z, size xs <= n & all (mem qs) xs -> post].

Lemma does_done Z (z : Z) : does (Done z) z 0 true. Proof. by []. Qed.
Lemma does_bind Z W prog (f : Z -> replay W) z w n m P R :
  does prog z n P -> does (f z) w m R -> does (bind prog f) w (n + m) (P && R).
Proof.
case=> e le post [e' le' post']; rewrite /does run_bind asked_bind e size_cat all_cat leq_add //.
by split=> // /andP[/post -> /post'].
Qed.
Lemma does_weaken Z prog (z z' : Z) n n' (P P' : bool) :
  does prog z n P -> z = z' -> n <= n' -> (P -> P') -> does prog z' n' P'.
Proof. by case=> e le post <- /(leq_trans le) ? imp; split=> // /post. Qed.
Lemma does_each I Z (f : I -> replay Z) g n (P : pred I) r :
  (forall i, does (f i) (g i) (n i) (P i)) -> does (each f r) (map g r) (sumn (map n r)) (all P r).
Proof.
move=> one; elim: r => // i r IH.
apply: does_weaken; first by apply: does_bind (one i) _; apply: does_bind IH (does_done _).
all: by rewrite ?addn0 ?andbT.
Qed.
Lemma does_mkseq Z (f : nat -> replay Z) g n :
  (forall i, does (f i) (g i) 1 true) -> does (each f (iota 0 n)) (mkseq g n) n true.
Proof.
move=> one; apply: does_weaken (@does_each _ _ f g (fun=> 1) xpredT (iota 0 n) one) _ _ _ => //.
by rewrite -[X in _ <= X](size_iota 0); elim: (iota 0 n).
Qed.

Section OnePermutation.
Variable b : bool.
Let pi := ideal pis b.
Let asked_on := walked (fun X => (b, false, X) \in qs) pi.

Lemma does_pi inverse X : does (ask_pi b inverse X) (apply pi inverse X) 1 ((b, inverse, X) \in qs).
Proof. by split=> //; [apply: fit_id | case/andP]. Qed.

Lemma does_path st p : does (ask_path b st p) (foldl (call pi) st p) (size p) (asked_on st p).
Proof. by elim: p st => // step p IH st; apply: (does_bind (does_pi false (input st step)) (IH _)). Qed.

Lemma does_long key p x d (K := absorb pi start key INIT) (p' := long_path (F_path pi key) p x d) :
  does (ask_long b (foldl (call pi) K p) x d) (foldl (call pi) K p') (size x %/ 30 + 3)
       (asked_on K p ==> all (asked_on K) (p' :: long_leaves p x)).
Proof.
set st := foldl _ K p; have same : long_frames (F_path pi key) p x d = if size x <= 1024 then [:: (x, d)] else
    [:: (join (map out [seq foldl (call pi) st (frame leaf LEAF) | leaf <- tree_leaves x]), ROOT); ([::], d)].
  by rewrite /long_frames long_leavesE -!map_comp; under eq_map do rewrite /comp /F_path foldl_cat.
apply: does_weaken.
- by apply: does_bind; [apply: does_each => leaf; apply: does_path | rewrite -same; apply: does_path].
- by rewrite /p' long_pathE foldl_cat.
- exact: long_calls.
case/andP=> on_leaves on_path; apply/implyP => before; apply/andP; split.
  by rewrite /p' long_pathE /asked_on walked_cat; apply/andP.
rewrite -/(all _ _) long_leavesE all_map; apply: sub_all on_leaves => leaf ?.
by rewrite /preim /= /asked_on walked_cat; apply/andP.
Qed.

Lemma does_expand K1 : does (ask_expand b K1) (expand pi K1) 2 true.
Proof.
apply: does_weaken; first by do 2![apply: does_bind; first exact: does_path]; apply: does_done.
all: by [].
Qed.

Variables (c : config) (L : block).
Hypothesis short_nonce : hidden c <= 32.

Lemma does_cipher inverse R i j X : does (ask_cipher b L inverse R i j X) (cipher pi L inverse R i j X) 1 true.
Proof. by apply: does_weaken (does_bind (does_pi _ _) (does_done _)) _ _ _. Qed.

Lemma does_pmac X : does (ask_pmac b L X) (pmac pi L X) (size X %/ 64 + 1) true.
Proof.
apply: does_weaken.
  apply: does_bind; first by apply: does_mkseq => i; apply: does_cipher.
  by apply: does_bind (does_cipher _ _ _ _ _) (does_done _).
all: by rewrite // size_blocks.
Qed.

Lemma does_ctr iv X : does (ask_ctr b L iv X) (ctr pi L iv X) ((size X + 63) %/ 64) true.
Proof.
apply: does_weaken; first by apply: does_bind; [apply: does_mkseq => i; apply: does_cipher | apply: does_done].
all: by rewrite ?addn0.
Qed.

Lemma size_hidden_frame P : size (hidden_frame c P) <= 1.
Proof. by rewrite /hidden_frame; case: ifP => // _; rewrite size_frame size_take; case: ifP; lia. Qed.

Lemma does_body ctx X : does (ask_body b c L ctx X) (och_body pi c L true ctx X) (size X %/ 64 + 3) true.
Proof.
have does_next P : does (ask_path b ctx (hidden_frame c P)) (och_next pi c ctx P) 1 true.
  by apply: does_weaken (does_path _ _) _ (size_hidden_frame P) _; rewrite // /hidden_frame /och_next; case: ifP.
apply: does_weaken.
- apply: does_bind (does_cipher _ _ _ _ _) _; apply: does_bind (does_next _) _.
  apply: does_bind; first by apply: does_mkseq => i; apply: does_cipher.
  by apply: does_bind (does_cipher _ _ _ _ _) (does_done _).
all: by rewrite // size_blocks; lia.
Qed.

Lemma does_check P : does (ask_check b L P) (och_check pi L P) 1 true.
Proof.
by rewrite /ask_check /och_check; case: ifP => _; apply: (does_bind (does_cipher _ _ _ _ _) (does_done _)).
Qed.

Lemma does_tag_steps ctx C : does (ask_tag_steps b c L ctx C) (tag_steps c L pi ctx C) (size C %/ 32 + 4) true.
Proof.
rewrite /ask_tag_steps /tag_steps; set X := take _ C.
have le : size X <= size C by rewrite size_takel leq_subr.
case: ifP => _; apply: does_weaken.
- by apply: does_bind (does_ctr _ _) _; apply: does_bind (does_pmac _) (does_done _).
- by [].
- by rewrite size_xor; move: (size (join _)) => m; lia.
- by [].
- by apply: does_bind (does_body _ _) _; apply: does_bind (does_check _) (does_done _).
all: by [|lia].
Qed.

Lemma size_tag_steps ctx C : size (tag_steps c L pi ctx C) <= 2.
Proof.
rewrite /tag_steps; case: ifP => _; rewrite ?size_cat size_frame size_tuple //.
exact: leq_add (size_hidden_frame _) (leqnn 1).
Qed.
End OnePermutation.

(** The replay explores the path of the tag, and those of its leaves. *)
Theorem does_opening x C : valid (o_cfg x) ->
  does (ask_opening x C) tt (opening_cost x C)
       (all (fun p => explored pis qs (sparkle (o_cfg x)) (frame (o_key x) INIT ++ p))
            (tag_path (ideal pis) x C :: tag_leaves (ideal pis) x C)).
Proof.
case/andP=> short _; rewrite /ask_opening; set c := o_cfg x; set b := sparkle c; pose pi := ideal pis b.
pose root := root_path (F_path pi (o_key x)) c (o_setup x).
pose after := long_path (F_path pi (o_key x)) root (o_ad x) AD.
pose at_ p := foldl (call pi) (absorb pi start (o_key x) INIT) p.
pose steps := tag_steps c (expand pi (at_ root)) pi (foldl (call pi) (at_ after) (public_frame x)) C.
have is_K1 : init pi c (o_key x) (o_setup x) = at_ root by apply: (absorb_long_path pi (o_key x) [::]).
have is_ctx : context pi c (at_ root) (o_nonce x) (o_ad x) = foldl (call pi) (at_ after) (public_frame x).
  by rewrite /context absorb_long_path /public_frame; case: ifP.
have is_path : tag_path (ideal pis) x C = after ++ public_frame x ++ steps.
  rewrite /tag_path /tag_use -/c -/b -/pi is_K1 is_ctx /steps /tag_steps; move: (foldl _ _ _) => ctx.
  by rewrite /public_frame /hidden_frame -/c; case: (civ_steps _ _); case: (_ == 0).
have is_leaves : tag_leaves (ideal pis) x C = long_leaves [::] (encode c ++ o_setup x) ++ long_leaves root (o_ad x).
  by rewrite /tag_leaves /tag_use; case: (civ_steps _ _).
apply: does_weaken.
- apply: does_bind (does_path _ _ _) _; apply: does_bind (does_long b (o_key x) [::] _ _) _.
  apply: does_bind (does_expand _ _) _; apply: does_bind (does_long b (o_key x) root _ _) _.
  apply: does_bind (does_path _ _ _) _; apply: does_bind (does_tag_steps _ _ short _ _) _.
  by apply: does_bind (does_path b _ steps) (does_done _).
- by [].
- have : size steps <= 2 by apply: size_tag_steps.
  have : size (public_frame x) <= size (o_nonce x) %/ 32 + 1.
    by rewrite /public_frame; case: ifP; rewrite ?size_frame_le.
  rewrite /opening_cost /cost size_frame size_cat [size (encode c)]/=; move: (size steps) (size (public_frame x)).
  by clear=> m n; lia.
case/and5P=> on_key /andP[on_root on_setup] _ /implyP/(_ on_root)/andP[on_after on_ad] /and4P[on_nonce _ on_steps _].
have small : all small_flags (tag_path (ideal pis) x C :: tag_leaves (ideal pis) x C).
  by apply/andP; split; [apply: path_of_flags | apply: leaves_of_flags].
apply/allP => p inp; rewrite /explored small_flags_cat frame_flags // (allP small p inp) walked_cat on_key !andTb.
move: inp; rewrite in_cons is_path is_leaves mem_cat => /or3P[/eqP ->|/(allP on_setup) //|/(allP on_ad) //].
by rewrite !walked_cat; apply/and3P.
Qed.
End Runs.
