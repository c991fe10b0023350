(** What the programs of Serve.v return: the abstract modes of Layers.v under any parts, and Spec.v's
    seal and open under the real ones. Both follow by unfolding, one routine at a time. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect.
From Flex Require Import Bytes Spec Security Strings Adversaries Layers.
From Flex Require Import programs.Serve.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma run_done Z (z : Z) o : run (Done z : routine Z) o = z. Proof. by []. Qed.
Lemma run_loop I Z (step : Z -> I -> routine Z) f o :
  (forall z i, run (step z i) o = f z i) -> forall z r, run (loop step z r) o = foldl f z r.
Proof. by move=> e z r; elim: r z => //= i r IH z; rewrite run_bind IH e. Qed.

Section AnyParts.
Variables (hash : name -> half) (E : cipher_query -> block) (id : subkey).
Notation o := (parts_oracle hash E).

Lemma run_F x : run (ask_F id x) o = hash (id, x). Proof. exact: fit_id. Qed.
Lemma run_E inverse R i j X : run (ask_E id inverse R i j X) o = E (Tweak id R i j, inverse, X).
Proof. exact: fit_id. Qed.
Lemma run_each_E inverse R i j X n :
  run (each (fun k => ask_E id inverse (R k) (i k) j (X k)) (iota 0 n)) o
  = mkseq (fun k => E (Tweak id (R k) (i k) j, inverse, X k)) n.
Proof. by rewrite run_each; apply: eq_map => k; apply: run_E. Qed.

Lemma run_pmac X : run (p_pmac id X) o = a_pmac E id X.
Proof. by rewrite /p_pmac 2!run_bind run_done run_each_E run_E. Qed.
Lemma run_ctr iv X : run (p_ctr id iv X) o = a_ctr E id iv X.
Proof. by rewrite /p_ctr run_bind run_done run_each_E. Qed.
Lemma run_check P : run (p_check id P) o = a_check E id P.
Proof. by rewrite /p_check /a_check run_bind run_done; case: ifP; rewrite run_E. Qed.

Variables N A : bytes.
Lemma run_prf X : run (p_prf id N A X) o = Tag A (if hidden (cfg id) == 0 then Some N else None) (a_pmac E id X).
Proof. by rewrite /p_prf run_bind run_pmac. Qed.
Lemma run_civ_tag P : run (p_civ_tag id N A P) o = a_civ_tag hash E id N A P.
Proof. by rewrite /p_civ_tag run_bind run_prf run_bind run_F. Qed.
Lemma run_body inverse X : run (p_body id N A inverse X) o = a_body E id N A inverse X.
Proof. by rewrite /p_body 3!run_bind run_done run_each_E run_E; case: inverse; rewrite ?run_E. Qed.
Lemma run_och_tag P : run (p_och_tag id N A P) o = a_och_tag hash E id N A P.
Proof. by rewrite /p_och_tag run_bind run_check run_bind run_F. Qed.
Lemma run_payload M : run (p_payload id N M) o = a_payload hash id N M.
Proof. by rewrite /p_payload /a_payload; do 2!case: ifP => // _; rewrite run_bind run_F. Qed.

Hypothesis not_robust : robust (cfg id) = false.
Lemma run_enc M : run (p_enc id N A M) o = a_enc hash E id N A M.
Proof.
rewrite /p_enc /a_enc run_bind run_payload not_robust; case: ifP => _.
  by rewrite run_bind run_civ_tag run_bind run_ctr.
by rewrite run_bind run_body run_bind run_och_tag.
Qed.
Lemma run_dec C : run (p_dec id N A C) o = a_dec hash E id N A C.
Proof.
rewrite /p_dec /a_dec not_robust; case: ifP => // _; case: (civ_steps _ _).
  by rewrite run_bind run_ctr run_bind run_civ_tag.
by rewrite run_bind run_body run_bind run_och_tag.
Qed.
End AnyParts.

(** Over any F and E, the program of an OCH or CIV request gives the abstract mode's answer. *)
Theorem serve_abstract hash E r : ~~ robust (cfg (under r)) -> run (serve r) (parts_oracle hash E) = a_answer hash E r.
Proof. by move/negbTE => ?; rewrite /serve /a_answer; case: ifP => _; rewrite ?run_dec // run_bind run_enc. Qed.

Section RealParts.
Variables (hash : name -> half) (E : cipher_query -> block) (id : subkey).
Variables (pi : permutation) (key : bytes) (L : block) (N A : bytes).
Notation o := (parts_oracle hash E).
Notation c := (cfg id).
Notation K1 := (init pi c key (setup id)).
Notation ctx := (context pi c K1 N A).
Hypothesis hashE : forall x, hash (id, x) = F pi key c (setup id) x.
Hypothesis cipherE : forall R i j inverse X,
  E (Tweak id R i j, inverse, X) = cipher pi L inverse (if R is Some x then hash (id, x) else blank 32) i j X.

Lemma real_first : hash (id, a_first id N A) = out ctx.
Proof. by rewrite hashE /a_first /context; case: ifP. Qed.
Lemma real_next P : hash (id, Nonce A (a_nonce id N P)) = out (och_next pi c ctx P).
Proof. by rewrite hashE /a_nonce /och_next /context; case: ifP. Qed.

Lemma real_pmac X : a_pmac E id X = pmac pi L X.
Proof. by rewrite /a_pmac cipherE (eq_mkseq (fun i => cipherE _ _ _ _ _)). Qed.
Lemma real_ctr iv X : run (p_ctr id iv X) o = ctr pi L iv X.
Proof. by rewrite run_ctr /a_ctr (eq_mkseq (fun i => cipherE _ _ _ _ _)). Qed.
Lemma real_prf X : hash (id, run (p_prf id N A X) o) = prf pi L ctx X.
Proof. by rewrite run_prf real_pmac hashE /prf /context; move: (pmac _ _ _) => S; case: ifP. Qed.
Lemma real_civ_tag P : run (p_civ_tag id N A P) o = take (stretch c) (prf pi L ctx P).
Proof. by rewrite /p_civ_tag run_bind [LHS]run_bind run_F real_prf. Qed.
Lemma real_body inverse X : run (p_body id N A inverse X) o = och_body pi c L inverse ctx X.
Proof.
rewrite run_body /a_body /och_body !cipherE real_first real_next; congr (join _ ++ _); apply: eq_mkseq => i.
by rewrite cipherE; case: (i == 0); rewrite ?real_first ?real_next.
Qed.
Lemma real_och_tag P : run (p_och_tag id N A P) o = take (stretch c) (och_tag pi c L ctx P).
Proof.
rewrite run_och_tag /a_och_tag /och_tag hashE; have -> : a_check E id P = och_check pi L P by rewrite /a_check !cipherE.
by rewrite /a_nonce /och_next /context; move: (och_check _ _ _) => S; case: ifP.
Qed.

Lemma real_piv inverse X : run (p_piv id N A inverse X) o = piv pi L inverse ctx X.
Proof. by rewrite /p_piv; do 5!rewrite [LHS]run_bind; rewrite run_done !run_E !cipherE !real_prf real_ctr. Qed.
Lemma real_feistel inverse R X : run (p_feistel id inverse R X) o = feistel pi L inverse (hash (id, R)) X.
Proof.
rewrite /p_feistel /feistel run_bind run_done; move: (iota _ _) (N.pow _ _) => rounds m.
have unpair (f : BinNums.N -> BinNums.N -> bytes) ab ab' : ab = ab' -> f ab.1 ab.2 = let: (a, b) := ab' in f a b.
  by move=> <-; case: ab.
apply: (unpair (fun a b => of_int _ (a + b * m)%num)).
case: inverse; first rewrite -foldl_rev.
  by apply: run_loop => -[a b] k; rewrite run_bind run_E cipherE.
by apply: run_loop => -[a b] k; rewrite run_bind run_E cipherE.
Qed.
Lemma real_wide inverse X : run (p_wide id N A inverse X) o = wide pi L inverse ctx X.
Proof. by rewrite /p_wide /wide; case: ifP => _; rewrite ?real_piv // real_feistel real_first. Qed.

Lemma real_enc M : run (p_enc id N A M) o = enc pi c K1 L N A M.
Proof.
rewrite /p_enc /enc run_bind run_payload.
have -> : a_payload hash id N M = payload pi c K1 N M by rewrite /a_payload hashE.
case: (robust c); first exact: real_wide.
case: (civ_steps _ _); first by rewrite run_bind real_civ_tag run_bind real_ctr.
by rewrite run_bind real_body run_bind real_och_tag.
Qed.
Lemma real_dec C : run (p_dec id N A C) o = dec pi c K1 L N A C.
Proof.
rewrite /p_dec /dec; case: (_ < _) => //; case: (robust c); first by rewrite run_bind real_wide.
case: (civ_steps _ _); first by rewrite run_bind real_ctr run_bind real_civ_tag.
by rewrite run_bind real_body run_bind real_och_tag.
Qed.
End RealParts.

(** Over the real F and E, the program of a request gives the answer of seal or open, in every mode. *)
Theorem serve_real u k pis (ks : keys u k) r : 16 <= k -> well_formed u r ->
  run (serve r) (parts_oracle (real_hash pis ks) (cipher_from cipher pis (real_hash pis ks)))
  = ae_oracle seal open (pis, ks) (inr r).
Proof.
move=> long /andP[/andP[_ ok]]; rewrite /serve /ae_oracle /either; case: (sealing r) => takes.
  by rewrite /seal ok takes size_tuple long run_bind run_done; congr Some; apply: real_enc.
by rewrite /open ok takes size_tuple long; apply: real_dec.
Qed.
