(** A good transcript of the ideal world is nearly as likely from OCH and CIV.

    The world is drawn in five stages: the hashed nonces, which are distinct; the streams and then the
    permutations, which give the bodies; the points of the check values, which do not collide; and the tags.
    The stages lose 1, 0, 2 and 1 times sigma^2 / 2^256, and the last 1 / 2^8s for each opening. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security Strings Probability Permutations Layers IdealPaths.
From Flex Require Import Entries Reach Apart Tags Stages Tables Bodies.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition hashes_nonce (n : name) := if n.2 is HashedNonce _ then true else false.
Definition gives_stream (p : point) := kind p.1 == 1.
Definition openings (tau : seq entry) := [seq x <- tau | ~~ sealing x.1].

Section Transcript.
Variables (u sigma s : nat) (names : seq name) (tweaks : seq tweak) (tau : seq entry).
Hypotheses (small : (N.of_nat sigma < 2 ^ 128)%num) (cover : covers u sigma names tweaks).
Hypotheses (fine : good u sigma tau) (once : uniq (sealings tau)).
Hypotheses (few : size tau <= sigma) (few_blocks : sumn (map whole (sealings tau)) <= sigma).
Hypothesis long_tags : forall x, x \in tau -> s <= tag_size x.

Definition nonces_fit (h : table names half) := allrel (fun x y => ~~ nonces_collide (look names h) x y) tau tau.

Lemma Pr_nonces_fit : ((1 - (sigma * sigma * 1)%N /2^ 256) * (1%N /2^ 0) <= Pr nonces_fit)%R.
Proof.
apply: (Pr_no_pair [ffun=> blank 32] (bad := fun h => nonces_collide (look names h)) few) => x y _ ty.
rewrite /nonces_collide eq_sym -(slot_eq _ (nonce_name_in (all_fit fine ty) cover)).
case: (boolP (_ == _)) => [_|/negbTE other]; first by rewrite Pr_false; [apply: over_ge0|].
apply: (@Pr_update_le _ _ (slot names (nonce_name x))) (over_ge0 _ _) _ => h.
under eq_Pr do rewrite /look !updateE eqxx other.
exact: (@Pr_bytes_le 32).
Qed.

Section LastStages.
Variables (h : table names half) (k : table (points tweaks) block) (Es : table tweaks {perm block}).
Notation H := (look names h).
Notation K := (look (points tweaks) k).
Notation E := (ideal_cipher Es).
Hypotheses (nonces : nonces_fit h) (streams : streams_fit tau H k) (blocks : blocks_fit tau H K Es).

Definition plain (x : entry) := if sealing x.1 then payload_of H x else opened x E K.
Definition summed x := check_points x (plain x).
Definition checks_collide (phi : table (points tweaks) block) x y :=
  ~~ perm_eq (summed x) (summed y) && (check x (look _ phi) (plain x) == check y (look _ phi) (plain y)).
Definition checks_fit phi := allrel (fun x y => ~~ checks_collide phi x y) tau tau.

Lemma summed_in x p : x \in tau -> p \in summed x -> p \in points tweaks /\ kind p.1 != 1.
Proof.
move/(all_fit fine) => fx; apply: (check_point_in fx cover).
by rewrite /plain; case: ifP => [sx|_]; [apply: (size_payload fx) | apply: size_opened].
Qed.

Lemma Pr_checks_fit : ((1 - (sigma * sigma * 1)%N /2^ 256) * (1%N /2^ 0) <= Pr checks_fit)%R.
Proof.
apply: (Pr_no_pair [ffun=> blank 64] (bad := checks_collide) few) => x y tx ty; rewrite /checks_collide.
case: (boolP (perm_eq _ _)) => differ; first by rewrite Pr_false; [apply: over_ge0|].
have inx p px := (@summed_in x p tx px).1; have iny p py := (@summed_in y p ty py).1.
have ux := check_points_uniq x (plain x); have uy := check_points_uniq y (plain y).
apply: le_trans (Pr_sums (slots_uniq inx ux) (slots_uniq iny uy) (contra (slots_perm inx ux iny uy) differ)).
by apply: Pr_le => phi /andP[_]; rewrite -!map_comp.
Qed.

Variable phi : table (points tweaks) block.
Hypothesis checks : checks_fit phi.
Definition tag_slot x := slot names (tag_name x (look _ phi) (plain x)).
Notation tag_given := (gives tag_slot tag_size tag_of).
Definition tags_fit g := all (tag_given g) (sealings tau) && ~~ has (tag_given g) (openings tau).

Lemma same_tag_slot x y : x \in sealings tau -> y \in tau -> tag_slot x = tag_slot y -> same_claim H x y (plain y).
Proof.
case/sealingsP=> sx tx ty /eqP; rewrite (slot_eq _ (tag_name_in (all_fit fine tx) cover _ _)).
move/allrelP/(_ x y tx ty): checks; rewrite /checks_collide /summed /tag_name {1 3 5 6}/plain sx.
move: (check x _ _) (check y _ _) => c c' apart /eqP[id A N e]; split=> //.
by move: apart; rewrite e eqxx andbT negbK.
Qed.

Lemma Pr_tags_fit :
  ((1 - size (openings tau) /2^ (8 * s)) * (1%N /2^ (8 * sumn [seq size (tag_of x) | x <- sealings tau]))
   <= Pr tags_fit)%R.
Proof.
have /allrelP distinct := nonces; have /andP[edges /allrelP unguessed] := blocks.
apply: (@Pr_tags _ _ tag_slot tag_size tag_of (sealings tau) (openings tau) s).
- rewrite map_inj_in_uniq // => x y Sx Sy; have /sealingsP[sy ty] := Sy.
  by move/(same_tag_slot Sx ty); rewrite /plain sy; apply: (same_sealing fine distinct).
- by move=> x /sealingsP[sx /(all_fit fine) fx]; rewrite (size_tag fx) // (tag_size_le fx).
- by move=> y; rewrite mem_filter => /andP[_ ty]; rewrite long_tags // (tag_size_le (all_fit fine ty)).
move=> x y Sx; rewrite mem_filter => /andP[oy ty] /(same_tag_slot Sx ty); rewrite /plain (negbTE oy) => claim.
split; first by rewrite /tag_size; case: claim => ->.
have /sealingsP[_ tx] := Sx; apply: (other_tag fine distinct _ _ _ Sx ty claim _ oy).
- by move=> t X; apply: permKV.
- by move=> t X; apply: permK.
- by move=> z; apply: (sealed_bodies fine streams edges).
exact: (not_guessed cover fine (unguessed x y tx ty)).
Qed.

(** A world that passes all five stages gives the transcript. *)
Lemma answered g x : tags_fit g -> x \in tau ->
  parts_answer (layered names hashes_nonce h g, (Es, layered (points tweaks) gives_stream k phi)) x.1 = x.2.
Proof.
case/andP=> /allP tags /hasPn rejects tx; have fx := all_fit fine tx.
pose hash := look names (layered names hashes_nonce h g); pose all_phi := layered (points tweaks) gives_stream k phi.
have on_blocks t inverse X : two_way t -> mixed_cipher Es all_phi (t, inverse, X) = E (t, inverse, X).
  by rewrite /mixed_cipher => ->.
have on_streams t X : kind t = 1 -> mixed_cipher Es all_phi (t, false, X) = K (t, X).
  by move=> one; rewrite /mixed_cipher /two_way one andbF; apply: look_first; apply/eqP.
have on_checks i j X : j != 1 -> mixed_cipher Es all_phi (Tweak (id_of x) None i j, false, X)
    = look (points tweaks) all_phi (Tweak (id_of x) None i j, X).
  by rewrite /mixed_cipher /two_way eqxx.
have tag : hash (tag_name x (look _ all_phi) (plain x)) = g (tag_slot x).
  rewrite /hash look_second ?(tag_name_in fx cover) // /tag_slot /tag_name /check.
  suff -> : map (look _ all_phi) (summed x) = map (look _ phi) (summed x) by [].
  by apply/eq_in_map => p /(summed_in tx)[]; apply: look_second.
rewrite (answerE fx); move: tag; rewrite /plain; case: ifP => sx tag; last first.
  apply: (opening_rejected (hash := hash) on_blocks on_streams on_checks (not_robust fx) (negbT sx)).
  by rewrite tag; apply: rejects; rewrite mem_filter sx.
have Sx : x \in sealings tau by apply/sealingsP.
have same : a_payload hash (id_of x) (nonce x.1) (text x.1) = payload_of H x by rewrite /a_payload /hash look_first.
apply: (sealing_answered (hash := hash) on_blocks on_streams on_checks (hid_le fx) (not_robust fx) sx); rewrite same.
- exact: (size_payload fx).
- by case/andP: blocks => edges _; apply: (sealed_bodies fine streams edges).
by rewrite tag; apply/eqP/tags.
Qed.
End LastStages.

Lemma sealed_total : sumn [seq sealed_size x.1 | x <- sealings tau] =
  sumn [seq size (tail x (body x)) | x <- sealings tau]
  + (sumn (map whole (sealings tau)) * 64 + sumn [seq size (tag_of x) | x <- sealings tau]).
Proof.
rewrite !sumnE !big_map big_distrl -!big_split; apply: eq_big_seq => x /sealingsP[sx /(all_fit fine) fx].
by rewrite (sealed_parts fx sx) -addnA.
Qed.

Local Open Scope ring_scope.

Theorem Pr_transcript :
  (1 - (sigma * sigma * 4)%N /2^ 256 - size (openings tau) /2^ (8 * s))
  * (1%N /2^ (8 * sumn [seq sealed_size x.1 | x <- sealings tau]))
  <= Pr (fun w : parts_world names tweaks => all (fun x => parts_answer w x.1 == x.2) tau).
Proof.
rewrite -addrA -opprD -[4%N]/(1 + (2 + 1))%N sealed_total !mulnDr !overD -!(addrA (_ /2^ 256)).
rewrite (Pr_layers hashes_nonce gives_stream) -[X in 1%N /2^ X]add0n.
have positive := (addr_ge0, over_ge0).
apply: (stage _ _ _ Pr_nonces_fit) => [||h|h nonces]; rewrite ?positive //.
  by do 3!apply: mean_ge0 => ?; apply: Pr_ge0.
have /allrelP distinct := nonces; rewrite -[X in 1 - X]add0r.
apply: (@stage _ (streams_fit tau (look names h))) => [||k||k streams]; rewrite ?positive //.
- by do 2!apply: mean_ge0 => ?; apply: Pr_ge0.
- by rewrite subr0 mul1r (Pr_streams_fit small cover fine once distinct).
have likely := Pr_blocks_fit small cover fine once few few_blocks distinct (look _ k).
apply: (stage _ _ _ likely) => [||Es|Es blocks]; rewrite ?positive //.
  by apply: mean_ge0 => ?; apply: Pr_ge0.
rewrite -[X in 1%N /2^ X]add0n; apply: (stage _ _ _ (Pr_checks_fit h k Es)) => [||phi|phi checks]; rewrite ?positive //.
  exact: Pr_ge0.
apply: le_trans (Pr_tags_fit nonces streams blocks checks) (Pr_le _) => g tags.
by apply/allP => x tx; apply/eqP; apply: answered.
Qed.
End Transcript.

Theorem transcript_step_holds : transcript_step.
Proof.
move=> u sigma s names tweaks tau small cover total /allP formed apart.
have fit n x : x \in tau -> request_cost x.1 <= n -> fits u n x by move=> /formed/and4P[*]; apply/and4P.
have fine : good u sigma tau.
  split=> [x tx|x y].
    by apply: (fit _ _ tx (leq_trans _ total)); rewrite sumnE big_map (big_rem x) ?leq_addr.
  elim: tau apart {total formed fit} => // z r IH /andP[/allP new /IH {}IH].
  rewrite !in_cons => /predU1P[->|rx] /predU1P[->|ry] //; last exact: IH.
    by case/andP: (new y ry) => /negbTE ->.
  by case/andP: (new x rx) => _ /negbTE ->.
apply: le_trans (@Pr_transcript u sigma s names tweaks tau small cover fine _ _ _ _).
- apply: ler_wpmul2r (over_ge0 _ _) _ _ _; rewrite size_filter ler_add2r ler_add2l ler_opp2.
  by apply: over_le (leqnn _); rewrite mulnC mulnA !leq_mul.
- rewrite uniq_pairwise; apply: sub_in_pairwise (filter_all _ _) (pairwise_filter _ apart) => x y sx _ /andP[+ _].
  by apply: contraNneq => <-; rewrite clashE /forbidden (sx : sealing x.1) !eqxx orbT.
- by rewrite (leq_trans _ total) // -sum1_size sumnE big_map leq_sum // => x _; rewrite addn_gt0 orbT.
- rewrite (leq_trans _ total) // !sumnE !big_map big_filter big_mkcond !big_seq leq_sum // => x tx.
  by case: ifP => // _; apply: (whole_small (fit _ _ tx (leqnn _))).
by move=> x /formed/and4P[].
Qed.
