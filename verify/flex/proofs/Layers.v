(** The worlds between real Flex and the ideal one, and the statement of each step from one to the next. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm.
From Flex Require Import Bytes Spec Security.
Set Implicit Arguments.
Unset Strict Implicit.

(** * Step 1: F on names becomes a random function *)

Notation name_adversary := (adversary (pi_query + name) bytes bool).
Definition name_oracle pis (hash : name -> half) := either (pi_answer pis) (fun n => tval (hash n)).
Definition name_limits u p sigma (names : seq name) (adv : name_adversary) := forall oracle,
  let xs := asked adv oracle in
  [/\ size (lefts xs) <= p, weight (rights xs) <= sigma
    & all (fun n : name => (n \in names) && known u n.1) (rights xs)].

Definition names_step := forall u k p sigma names adv, 16 <= k <= 32 -> name_limits u p sigma names adv ->
  (`| Pr (fun w : perms * keys u k => run adv (name_oracle w.1 (real_hash w.1 w.2)))
    - Pr (fun w : perms * table names half => run adv (name_oracle w.1 (fun n => w.2 (slot names n)))) |
   <= prf_bound u k p sigma + (sigma * sigma)%N /2^ 256)%R.

(** * Step 2: E with random masks becomes a tweakable random permutation *)

Definition masks_step := forall u p sigma secret names tweaks adv,
  cipher_limits u p sigma secret names tweaks adv ->
  (`| Pr (fun w : perms * table names half =>
            let hash n := w.2 (slot names n) in run adv (cipher_oracle w.1 hash (cipher_from cipher w.1 hash)))
    - Pr (fun w : perms * table names half * table tweaks {perm block} =>
            run adv (cipher_oracle w.1.1 (fun n => w.1.2 (slot names n)) (ideal_cipher w.2))) |
   <= (sigma * (sigma + 2 * p))%N /2^ 256)%R.

(** * Step 3: under the tweaks that no mode inverts, it becomes a random function *)

Definition two_way (t : tweak) := (source t != None) && ((kind t == 0) || (kind t == 2)).
Definition points (tweaks : seq tweak) : seq (tweak * block) :=
  [seq (t, X) | t <- tweaks, X <- enum [finType of block]].
Definition mixed_cipher (tweaks : seq tweak) (Es : table tweaks {perm block}) (Phi : table (points tweaks) block)
    (x : cipher_query) : block :=
  if two_way x.1.1 then ideal_cipher Es x else Phi (slot (points tweaks) (x.1.1, x.2)).

Definition switch_step := forall sigma (tweaks : seq tweak) (adv : cipher_adversary) pis hash,
  (forall oracle, let xs := rights (rights (asked adv oracle)) in
     size xs <= sigma /\ all (fun x : cipher_query => (x.1.1 \in tweaks) && (x.1.2 ==> two_way x.1.1)) xs) ->
  (`| Pr (fun Es : table tweaks {perm block} => run adv (cipher_oracle pis hash (ideal_cipher Es)))
    - Pr (fun w : table tweaks {perm block} * table (points tweaks) block =>
            run adv (cipher_oracle pis hash (mixed_cipher w.1 w.2))) |
   <= (sigma * sigma)%N /2^ 256)%R.

(** * OCH and CIV over any hash and any tweakable cipher *)

Section Modes.
Variables (hash : name -> half) (E : cipher_query -> block) (id : subkey).
Let c := cfg id.
Let h := hidden c.
Let s := stretch c.
Let E0 i j X := E (Tweak id None i j, false, X).

Definition a_pmac (X : bytes) : half :=
  let Xs := blocks 64 X in
  fit 32 (xor_all (mkseq (fun i => E0 i.+1 0 (nth (blank 64) Xs i)) (size Xs))
          ⊕ E0 (size Xs) 3 (pad 64 (rest 64 X))).
Definition a_ctr (iv X : bytes) : bytes :=
  xor X (join (mkseq (fun i => E0 0 1 (fit 64 (fit 32 iv ++ of_int 32 (N.of_nat i)))) ((size X + 63) %/ 64))).
Definition a_check (P : bytes) : half :=
  let Ps := blocks 64 P in
  let S := fit 64 (fit 32 (xor_all Ps)) in
  fit 32 (if rest 64 P == [::] then E0 (size Ps) 2 S else E0 (size Ps) 3 (S ⊕ pad 64 (rest 64 P))).

Variables (N A : bytes).
Definition a_first : use := if h == 0 then Nonce A N else Ad A.
Definition a_nonce (P : bytes) : bytes := if h == 0 then N else take h P.
Definition a_body (inverse : bool) (X : bytes) : bytes :=
  let Xs := blocks 64 X in
  let X1 := nth (blank 64) Xs 0 in
  let next := Nonce A (a_nonce (if inverse then E (Tweak id (Some a_first) 1 0, true, X1) else X1)) in
  join (mkseq (fun i => E (Tweak id (Some (if i == 0 then a_first else next)) i.+1 0, inverse, nth (blank 64) Xs i))
              (size Xs))
  ++ xor (rest 64 X) (E (Tweak id (Some next) (size Xs) 1, false, blank 64)).
Definition a_civ_tag (P : bytes) : bytes := take s (hash (id, Tag A (if h == 0 then Some N else None) (a_pmac P))).
Definition a_och_tag (P : bytes) : bytes := take s (hash (id, Tag A (Some (a_nonce P)) (a_check P))).
Definition a_payload (M : bytes) : bytes :=
  if h == 0 then M else if h == 32 then hash (id, HashedNonce N) ++ M else N ++ M.

Definition a_enc (M : bytes) : bytes :=
  let P := a_payload M in
  if civ_steps c (size P) then a_ctr (a_civ_tag P) P ++ a_civ_tag P else a_body false P ++ a_och_tag P.
Definition a_dec (C : bytes) : option bytes :=
  if size C < h + s then None else
  let n := size C - s in
  let T := drop n C in
  let P := if civ_steps c n then a_ctr T (take n C) else a_body true (take n C) in
  if (if civ_steps c n then a_civ_tag P else a_och_tag P) == T then Some (drop h P) else None.
End Modes.

Definition a_answer hash E (r : request) : option bytes :=
  if sealing r then Some (a_enc hash E (under r) (nonce r) (ad r) (text r))
  else a_dec hash E (under r) (nonce r) (ad r) (text r).

(** * Step 4: the modes over those ideal parts *)

(** Finite sets with every name and tweak that requests of cost sigma can reach. *)
Definition short sigma (x : bytes) := size x <= 20 * sigma + 32.
Definition small_use sigma (x : use) :=
  match x with
  | HashedNonce x | Ad x | Tag x None _ => short sigma x
  | Nonce x y | Tag x (Some y) _ => short sigma x && short sigma y
  | _ => true
  end.
Definition small_subkey u sigma (id : subkey) := known u id && short sigma (setup id).
Definition small_name u sigma (n : name) := small_subkey u sigma n.1 && small_use sigma n.2.
Definition small_tweak u sigma (t : tweak) :=
  [&& small_subkey u sigma (owner t), oapp (small_use sigma) true (source t), position t <= sigma & kind t < 4].
Definition covers u sigma (names : seq name) (tweaks : seq tweak) :=
  (forall n, small_name u sigma n -> n \in names) /\ (forall t, small_tweak u sigma t -> t \in tweaks).

(** The uses of F that OCH and CIV show to the adversary. The others give L and R. *)
Definition shown (x : use) := match x with HashedNonce _ | Tag _ _ _ => true | _ => false end.

(** Every request is a program that calls only F and E, and its calls are these. *)
Notation program := (adversary (name + cipher_query) bytes (option bytes)).
Definition parts_oracle (hash : name -> half) (E : cipher_query -> block) :=
  either (fun n => tval (hash n)) (fun x => tval (E x)).
Definition calls_within (r : request) (xs : seq (name + cipher_query)) :=
  let ts := [seq x.1.1 | x : cipher_query <- rights xs] in
  let masks := flatten (map tweak_names ts) in
  [/\ size ts <= request_cost r, weight (lefts xs ++ masks) <= request_cost r,
      all (fun n : name => (n.1 == under r) && small_use (request_cost r) n.2) (lefts xs ++ masks),
      all (fun t => [&& position t <= request_cost r, kind t < 4, (position t, kind t) != (0, 0)
                      & if source t is Some (Expand _) then false else true]) ts
    & ~~ robust (cfg (under r)) ->
      [&& all (fun n : name => shown n.2) (lefts xs), all (fun n : name => ~~ shown n.2) masks
        & all (fun x : cipher_query => x.1.2 ==> two_way x.1.1) (rights xs)]].
Definition programs_step := exists serve : request -> program,
  [/\ forall u k pis (ks : keys u k) r, 16 <= k -> well_formed u r ->
        run (serve r) (parts_oracle (real_hash pis ks) (cipher_from cipher pis (real_hash pis ks)))
        = ae_oracle seal open (pis, ks) (inr r),
      forall hash E r, ~~ robust (cfg (under r)) -> run (serve r) (parts_oracle hash E) = a_answer hash E r
    & forall u oracle r, well_formed u r -> calls_within r (asked (serve r) oracle)].

Notation parts_world names tweaks :=
  (table names half * (table tweaks {perm block} * table (points tweaks) block))%type.
Definition parts_answer (names : seq name) (tweaks : seq tweak) (w : parts_world names tweaks) :=
  a_answer (fun n => w.1 (slot names n)) (mixed_cipher w.2.1 w.2.2).

(** Two answered requests, in either order, that a good transcript does not have. *)
Definition clash (x y : request * option bytes) :=
  let: (r, a) := x in let: (r', a') := y in
  let C := odflt [::] a in let C' := odflt [::] a' in
  [|| forbidden r a r',
      [&& draws_iv r, draws_iv r', under r == under r' & drop (payload_size r) C == drop (payload_size r') C']
    | [&& sealing r && ~~ draws_iv r, sealing r' && ~~ draws_iv r', under r == under r',
          0 < hidden (cfg (under r)) & take 64 C == take 64 C']].
Definition ideal_shape (x : request * option bytes) :=
  if x.2 is Some C then sealing x.1 && (size C == sealed_size x.1) else ~~ sealing x.1.

(** A good transcript of the ideal world is nearly as likely from the modes. *)
Definition transcript_step := forall u sigma s names tweaks (tau : seq (request * option bytes)),
  (N.of_nat sigma < 2 ^ 128)%num -> covers u sigma names tweaks ->
  sumn [seq request_cost x.1 | x <- tau] <= sigma ->
  all (fun x => let c := cfg (under x.1) in [&& well_formed u x.1, ~~ robust c, s <= stretch c & ideal_shape x]) tau ->
  pairwise (fun x y => ~~ clash x y && ~~ clash y x) tau ->
  ((1 - (8 * sigma * sigma)%N /2^ 256 - count (fun x => ~~ sealing x.1) tau /2^ (8 * s))
   * (1%N /2^ (8 * sumn [seq sealed_size x.1 | x <- tau & sealing x.1]))
   <= Pr (fun w : parts_world names tweaks => all (fun x => parts_answer w x.1 == x.2) tau))%R.

Definition modes_step := forall (target : pred config) l s names tweaks (adv : ae_adversary) other,
  (N.of_nat (work l) < 2 ^ 128)%num -> covers (users l) (work l) names tweaks ->
  (forall c, target c -> ~~ robust c && (s <= stretch c)) -> ae_limits target l adv ->
  (`| Pr (fun w : parts_world names tweaks => run adv (fun x =>
            if x is inr r then if target (cfg (under r)) then parts_answer w r else other x else other x))
    - ideal_run target adv other |
   <= (12 * work l * work l)%N /2^ 256 + (2 * forgeries l + ivs l * ivs_per_subkey l)%N /2^ (8 * s))%R.
