(** The calls that the programs of Serve.v make, whatever the oracle answers. On strings of at most m
    blocks, a request makes at most 3 m + 45 calls, which involve at most 12 uses of F. The worst cases
    are PIV, with three passes, and the Feistel network, with 40 rounds. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes Spec Security Strings Adversaries Layers.
From Flex Require Import programs.Serve.
Set Implicit Arguments.
Unset Strict Implicit.

Notation call := (name + cipher_query)%type.
(** The use of F that a call asks for, or takes R from. *)
Definition use_in (x : call) : option use := match x with inl n => Some n.2 | inr x => source x.1.1 end.

(** The outputs of F that a configuration shows. The robust mode keeps its tags secret, and takes R from them. *)
Definition public (is_robust : bool) (x : use) := if x is Tag _ _ _ then ~~ is_robust else shown x.

Section Calls.
Variables (id : subkey) (N A : bytes) (m : nat).
Notation c := (cfg id).

(** The uses that a request with N and A can reach. A hidden nonce may come from the oracle. *)
Definition reached (x : use) :=
  match x with
  | HashedNonce n => (hidden c != 0) && (n == N)
  | Ad a | Tag a None _ => a == A
  | Nonce a n | Tag a (Some n) _ => (a == A) && (if hidden c == 0 then n == N else size n <= 32)
  | _ => false
  end.
Definition mask_source (x : use) := reached x && ~~ public (robust c) x.
Definition allowed (x : call) :=
  match x with
  | inl n => [&& n.1 == id, reached n.2 & public (robust c) n.2]
  | inr (t, inverse, _) =>
    [&& owner t == id, oapp mask_source true (source t), position t <= m.+1, kind t < 4,
        (position t, kind t) != (0, 0) & inverse ==> two_way t]
  end.

Variable o : call -> bytes.

(** At most n calls, all allowed, whose uses are in S; or in some list of at most k. *)
Definition among Z (S : seq (option use)) n (p : routine Z) :=
  size (asked p o) <= n /\ all (fun x => allowed x && (use_in x \in S)) (asked p o).
Definition within Z k n (p : routine Z) := exists2 S, size S <= k & among S n p.

Lemma among_bind Z W S n n' p (f : Z -> routine W) :
  among S n p -> among S n' (f (run p o)) -> among S (n + n') (bind p f).
Proof. by rewrite /among asked_bind size_cat all_cat => -[le ->] [le' ->]; rewrite leq_add. Qed.
Lemma among_sub Z S S' n (p : routine Z) : {subset S <= S'} -> among S n p -> among S' n p.
Proof. by move=> sub [le ok]; split=> //; apply: sub_all ok => x /andP[-> /sub]. Qed.
Lemma among_map Z W S n p (f : Z -> W) : among S n p -> among S n (let* z := p in Done (f z)).
Proof. by rewrite /among asked_bind cats0. Qed.
Lemma among_each Z S (f : nat -> routine Z) r :
  (forall i, i \in r -> among S 1 (f i)) -> among S (size r) (each f r).
Proof.
elim: r => // i r IH ok; apply: (@among_bind _ _ _ 1); first exact/ok/mem_head.
by apply/among_map/IH => j rj; apply: ok; rewrite inE rj orbT.
Qed.
Lemma among_loop Z S (step : Z -> nat -> routine Z) z r :
  (forall z i, among S 1 (step z i)) -> among S (size r) (loop step z r).
Proof. by move=> ok; elim: r z => // i r IH z; apply: (@among_bind _ _ _ 1). Qed.
Lemma among_E S inverse R i j X : R \in S -> oapp mask_source true R -> i <= m.+1 ->
  [&& j < 4, (i, j) != (0, 0) & inverse ==> (R != None) && ((j == 0) || (j == 2))] ->
  among S 1 (ask_E id inverse R i j X).
Proof.
move=> used src low /and3P[kd nz back]; split=> //; rewrite /= used eqxx src low kd nz !andbT.
by case: R back {used src}.
Qed.

Lemma within_done Z k n (z : Z) : within k n (Done z). Proof. by exists [::]. Qed.
Lemma within_le Z k n k' n' (p : routine Z) : within k n p -> k <= k' -> n <= n' -> within k' n' p.
Proof. by case=> S lk [ln ok] ? ?; exists S; [lia | split=> //; lia]. Qed.
Lemma within_map Z W k n p (f : Z -> W) : within k n p -> within k n (let* z := p in Done (f z)).
Proof. by case=> S le /(among_map f); exists S. Qed.
(** What the first part spends is taken from the budget of the rest. *)
Lemma spend Z W k n k' n' p (f : Z -> routine W) : within k n p -> (k <= k') && (n <= n') ->
  within (k' - k) (n' - n) (f (run p o)) -> within k' n' (bind p f).
Proof.
case=> S lS first /andP[lk /subnKC e] [S' lS' next]; exists (S ++ S'); first by rewrite size_cat; lia.
rewrite -e; apply: among_bind; [apply: among_sub first | apply: among_sub next] => x.
  by rewrite mem_cat => ->.
by rewrite mem_cat orbC => ->.
Qed.
Lemma within_F x : reached x -> public (robust c) x -> within 1 1 (ask_F id x).
Proof. by move=> r s; exists [:: Some x]; rewrite // /among /= r s mem_head eqxx. Qed.
Lemma within_E inverse R i j X : oapp mask_source true R -> i <= m.+1 ->
  [&& j < 4, (i, j) != (0, 0) & inverse ==> (R != None) && ((j == 0) || (j == 2))] ->
  within 1 1 (ask_E id inverse R i j X).
Proof. by exists [:: R] => //; apply: among_E; rewrite ?mem_head. Qed.
Lemma within_each Z S (f : nat -> routine Z) l n :
  l <= n -> (forall i, i < l -> among S 1 (f i)) -> within (size S) n (each f (iota 0 l)).
Proof.
move=> le ok; apply: within_le (leqnn _) le; exists S => //; rewrite -{1}(size_iota 0 l).
by apply: among_each => i; rewrite mem_iota; apply: ok.
Qed.

Lemma few_blocks X : size X <= 64 * m -> size (blocks 64 X) <= m. Proof. by rewrite size_blocks; lia. Qed.

Lemma within_pmac X : size X <= 64 * m -> within 2 m.+1 (p_pmac id X).
Proof.
move/few_blocks => le; apply: (@spend _ _ 1 m); rewrite ?leqnSn ?subSnn //.
  by apply: (@within_each _ [:: None]) => // i lt; apply: among_E => //; lia.
by apply/within_map/within_E; rewrite ?(leqW le) // xpair_eqE andbF.
Qed.
Lemma within_ctr iv X : size X <= 64 * m -> within 1 m (p_ctr id iv X).
Proof.
move=> le; apply/within_map/(@within_each _ [:: None]) => [|i _]; first by lia.
exact: among_E.
Qed.
Lemma size_p_ctr iv X : size (run (p_ctr id iv X) o) <= size X.
Proof. by rewrite run_bind size_xor geq_minl. Qed.
Lemma within_prf X : size X <= 64 * m -> within 2 m.+1 (p_prf id N A X).
Proof. by move/within_pmac; apply: within_map. Qed.
Lemma reached_prf X : let x := run (p_prf id N A X) o in reached x /\ public (robust c) x = ~~ robust c.
Proof. by rewrite run_bind; move: (run (p_pmac _ _) o) => S /=; case: (_ == 0); rewrite !eqxx. Qed.
Lemma within_civ_tag P : robust c = false -> size P <= 64 * m -> within 3 m.+2 (p_civ_tag id N A P).
Proof.
move=> plain le; apply: (spend (within_prf le)); rewrite ?leqnSn ?subSnn //.
by have [ok shows] := reached_prf P; apply/within_map/(within_F ok); rewrite shows plain.
Qed.

Hypothesis short_hidden : hidden c <= 32.

Lemma first_source : mask_source (a_first id N A).
Proof. by rewrite /mask_source /a_first; case: ifP => /= [h0|_]; rewrite ?h0 !eqxx. Qed.
Lemma reached_next P : reached (Nonce A (a_nonce id N P)).
Proof. by rewrite /= /a_nonce eqxx; case: (_ == 0); rewrite ?eqxx //= size_take; case: ifP; lia. Qed.

Lemma within_body inverse X : size X <= 64 * m -> within 4 m.+2 (p_body id N A inverse X).
Proof.
have next_source P : mask_source (Nonce A (a_nonce id N P)) by rewrite /mask_source reached_next.
move/few_blocks => le; apply: (@spend _ _ 1 1) => //.
  by case: inverse; [apply: within_E => //; apply: first_source | apply: within_done].
move: (run _ o) => P1; apply: (@spend _ _ 2 m); [|lia|].
  apply: (@within_each _ [:: Some (a_first id N A); Some (Nonce A (a_nonce id N P1))]) => // i lt.
  apply: among_E; [|case: ifP => _; [exact: first_source | exact: next_source]|lia|by rewrite implybT].
  by case: ifP; rewrite !inE eqxx ?orbT.
apply/within_map/(@within_le _ 1 1); [|by []|lia].
apply: within_E; [exact: next_source | exact: leqW |].
by rewrite xpair_eqE andbF.
Qed.
Lemma size_p_body inverse X : size (run (p_body id N A inverse X) o) <= size X.
Proof.
rewrite 3!run_bind size_cat size_join run_each size_map size_iota size_blocks size_xor size_rest.
by move: (size (tval _)) => n; lia.
Qed.
Lemma within_och_tag P : robust c = false -> size P <= 64 * m -> within 2 2 (p_och_tag id N A P).
Proof.
move=> plain /few_blocks/leqW le; apply: (@spend _ _ 1 1) => //.
  by apply: within_map; case: ifP => _; apply: within_E; rewrite // xpair_eqE andbF.
by apply/within_map/within_F; [apply: reached_next | rewrite plain].
Qed.

Lemma within_piv inverse X : robust c -> size X <= 64 * m -> within 7 (3 * m + 4) (p_piv id N A inverse X).
Proof.
move=> rob le; have lH : size (take (size X - 64) X) <= 64 * m by rewrite size_takel; lia.
have block H i U : i <= 1 -> within 1 1 (ask_E id inverse (Some (run (p_prf id N A H) o)) i 2 U).
  move=> li; have [] := reached_prf H; move: (run _ o) => R ok hid.
  by apply: within_E; [rewrite /= /mask_source ok hid rob | lia | rewrite xpair_eqE andbF implybT].
apply: (spend (within_prf lH)); first by lia.
apply: (spend (block _ _ _ _)); [by case: ifP | lia |].
apply: (spend (within_ctr _ lH)); first by lia.
apply: (spend (within_prf (leq_trans (size_p_ctr _ _) lH))); first by lia.
by apply/within_map/(within_le (block _ _ _ _)); [case: ifP | | lia].
Qed.
Lemma within_feistel inverse R X : mask_source R -> within 1 40 (p_feistel id inverse R X).
Proof.
move=> ok; apply: within_map; set rounds := if inverse then rev _ else _.
apply: (@within_le _ 1 (size rounds)) => //.
  by exists [:: Some R] => //; apply: among_loop => ab k; apply/among_map/among_E; rewrite ?mem_head.
have -> : size rounds = 8 + 2 * ((size X + 15) %/ size X) by rewrite fun_if size_rev if_same size_iota.
suff: (size X + 15) %/ size X < 17 by move: (_ %/ _) => q; lia.
by case: (size X) => // n; rewrite ltn_divLR //; lia.
Qed.
Lemma within_wide inverse X : robust c -> size X <= 64 * m -> within 7 (3 * m + 40) (p_wide id N A inverse X).
Proof.
move=> rob le; rewrite /p_wide; case: ifP => _.
  by apply: (within_le (within_feistel _ _ first_source)); lia.
by apply: (within_le (within_piv _ rob le)); lia.
Qed.

Lemma within_payload M : within 1 1 (p_payload id N M).
Proof.
rewrite /p_payload; case: ifPn => h0; last case: ifP => _; try exact: within_done.
by apply/within_map/within_F; rewrite //= h0 eqxx.
Qed.
Lemma size_p_payload M : enc_takes c N -> size (run (p_payload id N M) o) = hidden c + size M.
Proof.
rewrite /enc_takes /p_payload !inE; case: eqP => [-> //|_]; case: eqP => [-> _|_ /eqP ->]; last exact: size_cat.
by rewrite run_bind size_cat size_tuple.
Qed.

Theorem within_enc M : enc_takes c N -> hidden c + size M + stretch c <= 64 * m ->
  within 12 (3 * m + 45) (p_enc id N A M).
Proof.
move/(size_p_payload M) => + le; rewrite /p_enc => e; apply: (spend (within_payload M)); first by lia.
move: (run _ o) e => P e; have lP : size P <= 64 * m by lia.
case: ifP => [rob|plain].
  by apply: (within_le (within_wide _ rob _)); rewrite ?size_cat ?size_zeros; lia.
case: ifP => _.
  apply: (spend (within_civ_tag plain lP)); first by lia.
  by apply/within_map/(within_le (within_ctr _ lP)); lia.
apply: (spend (within_body _ lP)); first by lia.
by apply/within_map/(within_le (within_och_tag plain lP)); lia.
Qed.
Theorem within_dec C : size C <= 64 * m -> within 12 (3 * m + 45) (p_dec id N A C).
Proof.
move=> le; rewrite /p_dec; case: ifP => _; first exact: within_done.
have lP : size (take (size C - stretch c) C) <= 64 * m by rewrite size_takel; lia.
case: ifP => [rob|plain]; first by apply/within_map/(within_le (within_wide _ rob le)); lia.
case: ifP => _.
  apply: (spend (within_ctr _ lP)); first by lia.
  by apply/within_map/(within_le (within_civ_tag plain (leq_trans (size_p_ctr _ _) lP))); lia.
apply: (spend (within_body _ lP)); first by lia.
by apply/within_map/(within_le (within_och_tag plain (leq_trans (size_p_body _ _) lP))); lia.
Qed.
End Calls.
